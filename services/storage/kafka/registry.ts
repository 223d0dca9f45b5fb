import confluent from "@kafkajs/confluent-schema-registry";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { OwnSchema } from "./avro-schemas.js";

const TIMEOUT_MS = 4000;

type Client = InstanceType<typeof confluent.SchemaRegistry>;
type Compatibility = (typeof confluent.COMPATIBILITY)[keyof typeof confluent.COMPATIBILITY];
type Middleware = NonNullable<
  ConstructorParameters<typeof confluent.SchemaRegistry>[0]["middlewares"]
>[number];

// The client sets no time limit of its own.
const timeLimit: Middleware = () => ({
  prepareRequest: async (next) => (await next()).enhance({ timeout: TIMEOUT_MS }),
});

function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

/** Runs `work` while no other process runs its own. */
export type Exclusively = <Result>(work: () => Promise<Result>) => Promise<Result>;

export class Registry {
  private readonly host: string;
  private readonly auth: { username: string; password: string } | undefined;

  constructor(
    address: string,
    private readonly exclusively: Exclusively,
  ) {
    const { origin, pathname, username, password } = new URL(address);
    this.host = origin + pathname.replace(/\/$/, "");
    this.auth = username
      ? { username: decodeURIComponent(username), password: decodeURIComponent(password) }
      : undefined;
  }

  /** Each schema's id. What is absent is registered one at a time, since some registries fail otherwise. */
  async register(schemas: OwnSchema[]): Promise<number[]> {
    const client = this.client();
    const asAvro = ({ text }: OwnSchema) => ({ type: confluent.SchemaType.AVRO as const, schema: text });
    const find = (schema: OwnSchema): Promise<number | undefined> =>
      client.getRegistryIdBySchema(schema.subject, asAvro(schema)).catch((error) => {
        if (error.name !== "ConfluentSchemaRegistryError") throw error;
        return undefined;
      });
    const add = async (schema: OwnSchema): Promise<number> => {
      const at = async (compatibility: Compatibility): Promise<number> =>
        (await client.register(asAvro(schema), { subject: schema.subject, compatibility })).id;
      try {
        return (await find(schema)) ?? (await at(confluent.COMPATIBILITY.FULL_TRANSITIVE));
      } catch (error) {
        // The client refuses a subject at any other level, which its operator may have chosen,
        // or which a first registration that was cut short leaves behind.
        const level = /^Compatibility does not match.* != (\w+)\)$/.exec(messageOf(error))?.[1];
        if (level === undefined) throw error;
        return at(level as Compatibility);
      }
    };
    try {
      const found = await Promise.all(schemas.map(find));
      if (found.every((id) => id !== undefined)) return found;
      return await this.exclusively(async () => {
        const ids: number[] = [];
        for (const schema of schemas) ids.push(await add(schema));
        return ids;
      });
    } catch (error) {
      throw this.failure(error);
    }
  }

  /** The text of the Avro schema that the registry has under this id now, if it has one. */
  async schemaText(id: number): Promise<string | undefined> {
    // The client gives only a compiled type, which drops field attributes; its hook sees the source first.
    let text: string | undefined;
    const typeHook = (schema: unknown): undefined => {
      text ??= JSON.stringify(schema);
    };
    try {
      await this.client(typeHook).getSchema(id);
      return text;
    } catch (error) {
      const status = statusOf(error);
      if (status === undefined || status === 404) return undefined;
      throw this.failure(error);
    }
  }

  /** Always a new one, because a client never forgets an id and a registry can. */
  private client(typeHook?: (schema: unknown) => undefined): Client {
    const { host, auth } = this;
    return new confluent.SchemaRegistry(
      { host, auth, clientId: "handoff-ledger", retry: { retries: 0 }, middlewares: [timeLimit] },
      { [confluent.SchemaType.AVRO]: { typeHook } },
    );
  }

  private failure(error: unknown): LedgerError {
    if (error instanceof LedgerError) return error;
    const cause = messageOf(error).replace("handoff-ledger - ", "").split("\n")[0]?.slice(0, 200);
    const refused = statusOf(error) === 401 || statusOf(error) === 403;
    const message = `the schema registry at ${this.host} ${refused ? "refused access" : "is unavailable"}: ${cause}`;
    return new LedgerError(refused ? "invalid-setting" : "unavailable", message, { cause: error });
  }
}
