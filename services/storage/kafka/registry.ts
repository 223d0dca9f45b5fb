import confluent from "@kafkajs/confluent-schema-registry";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import { type OwnSchema, ownSchemas } from "./avro-schemas.js";
import { RegistryPace, statusOf } from "./registry-pace.js";
import type { RegistrySettings } from "./settings.js";

const TIMEOUT_MS = 4000;
/** A hosted registry limits requests a second, and every writer looks up every schema as it starts. */
const LOOKUPS_AT_ONCE = 4;

type Client = InstanceType<typeof confluent.SchemaRegistry>;
type Compatibility = (typeof confluent.COMPATIBILITY)[keyof typeof confluent.COMPATIBILITY];
type Middleware = NonNullable<
  ConstructorParameters<typeof confluent.SchemaRegistry>[0]["middlewares"]
>[number];

const asAvro = ({ text }: OwnSchema) => ({ type: confluent.SchemaType.AVRO as const, schema: text });

function find(client: Client, schema: OwnSchema): Promise<number | undefined> {
  return client.getRegistryIdBySchema(schema.subject, asAvro(schema)).catch((error) => {
    if (error.name !== "ConfluentSchemaRegistryError") throw error;
    return undefined;
  });
}

/** Runs `work` while no other process runs its own. */
export type Exclusively = <Result>(work: () => Promise<Result>) => Promise<Result>;

export class Registry {
  private readonly host: string;
  private readonly auth: { username: string; password: string } | undefined;
  private readonly pace: RegistryPace;

  constructor(
    private readonly settings: RegistrySettings,
    private readonly exclusively: Exclusively,
  ) {
    const { origin, pathname, username, password } = new URL(settings.url);
    this.pace = new RegistryPace(settings);
    this.host = origin + pathname.replace(/\/$/, "");
    this.auth = username
      ? { username: decodeURIComponent(username), password: decodeURIComponent(password) }
      : undefined;
  }

  /** Each schema's id, if it has one. */
  async lookUp(schemas: OwnSchema[]): Promise<(number | undefined)[]> {
    const client = await this.client();
    const ids: (number | undefined)[] = [];
    const waiting = [...schemas.entries()];
    const lane = async (): Promise<void> => {
      for (let next = waiting.shift(); next; next = waiting.shift())
        ids[next[0]] = await find(client, next[1]);
    };
    try {
      await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, lane));
      return ids;
    } catch (error) {
      waiting.length = 0;
      throw this.failure(error);
    }
  }

  /** Each schema's id. What is absent is registered one at a time, since some registries fail otherwise. */
  async register(schemas: OwnSchema[]): Promise<number[]> {
    const found = await this.lookUp(schemas);
    if (found.every((id) => id !== undefined)) return found;
    const client = await this.client();
    const add = async (schema: OwnSchema): Promise<number> => {
      const at = async (compatibility: Compatibility): Promise<number> =>
        (await client.register(asAvro(schema), { subject: schema.subject, compatibility })).id;
      try {
        return (await find(client, schema)) ?? (await at(confluent.COMPATIBILITY.FULL_TRANSITIVE));
      } catch (error) {
        // The client refuses a subject at any other level, which its operator may have chosen,
        // or which a first registration that was cut short leaves behind.
        const level = /^Compatibility does not match.* != (\w+)\)$/.exec(messageOf(error))?.[1];
        if (level === undefined) throw error;
        return at(level as Compatibility);
      }
    };
    try {
      return await this.exclusively(async () => {
        const ids: number[] = [];
        for (const [index, schema] of schemas.entries()) ids.push(found[index] ?? (await add(schema)));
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
    const client = await this.client(typeHook);
    try {
      await client.getSchema(id);
      return text;
    } catch (error) {
      const status = statusOf(error);
      if (status === undefined || status === 404) return undefined;
      if (status !== 403) throw this.failure(error);
      await this.checkAccess();
      return undefined;
    }
  }

  /**
   * Some registries answer 403 for an id that is unknown, or is another team's. The record is then unreadable for
   * good, so first a schema of the ledger's own must show that this account has not simply lost its rights.
   */
  private async checkAccess(): Promise<void> {
    const [id] = await this.lookUp(ownSchemas().slice(0, 1));
    if (id === undefined) return;
    const client = await this.client();
    await client.getSchema(id).catch((error) => Promise.reject(this.failure(error)));
  }

  /** Always a new one, because a client never forgets an id and a registry can. */
  private async client(typeHook?: (schema: unknown) => undefined): Promise<Client> {
    const { host, auth, pace } = this;
    const token = await this.settings.token?.();
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const own: Middleware = () => ({
      // The client sets no time limit of its own.
      prepareRequest: async (next) => (await next()).enhance({ timeout: TIMEOUT_MS, headers }),
      response: (next) => pace.send(next),
    });
    return new confluent.SchemaRegistry(
      {
        host,
        auth,
        clientId: "handoff-ledger",
        agent: pace.agent,
        retry: { retries: 0 },
        middlewares: [own],
      },
      { [confluent.SchemaType.AVRO]: { typeHook } },
    );
  }

  private failure(error: unknown): LedgerError {
    if (error instanceof LedgerError) return error;
    const cause = messageOf(error)
      .replace("handoff-ledger - ", "")
      // The client makes this status up where no server answered.
      .replace("Error, status 400: connect ", "connect ")
      .split("\n")[0]
      ?.slice(0, 200);
    const refused = statusOf(error) === 401 || statusOf(error) === 403;
    const message = `the schema registry at ${this.host} ${refused ? "refused access" : "is unavailable"}: ${cause}`;
    return new LedgerError(refused ? "invalid-setting" : "unavailable", message, { cause: error });
  }
}
