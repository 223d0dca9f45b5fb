// Runs the adapters' core for a caller, on a connection that holds it to its token as the other routes would.
import { z } from "zod";
import type { Context, ToolScope } from "../../client/adapters/core/context.js";
import { callKeyOf } from "../../client/adapters/core/ids.js";
import { RunMemory } from "../../client/adapters/core/memory.js";
import type { AdapterOptions } from "../../client/adapters/core/options.js";
import { Outage } from "../../client/adapters/core/outage.js";
import type { Connection } from "../../client/connection.js";
import type { DirectConnection } from "../../client/direct/connection.js";
import { idKeyOf } from "../../client/direct/id-key.js";
import { type Access, requireActor, requireMayLog, requireRole } from "../../client/http/access.js";
import { Ledger } from "../../client/ledger.js";
import type { Won } from "../../client/workspaces.js";
import { keysOf } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import { name, text } from "../../ledger/fields.js";
import { requireFormat } from "../../ledger/later-fields.js";
import { quote } from "../../ledger/names.js";
import { formatInForce } from "../formats.js";
import type { PersonsInForce } from "../persons.js";
import { Histories } from "./histories.js";

export const caller = z.strictObject({
  actor: name,
  reply: name.optional().describe("The id of the turn that made the call, if that is logged"),
});

export const toolCall = caller.extend({ callId: text });

export const stepFields = {
  agent: name,
  inside: toolCall.optional().describe("The tool call in which the agent works, as a subagent"),
  settings: z
    .strictObject({
      mode: z.enum(["deliver", "observe"]).optional(),
      user: name.optional(),
      objective: text.optional(),
      labels: z.record(text, text).optional(),
      turnsFromLog: z.boolean().optional(),
      authorise: z.array(text).optional(),
      mask: z.boolean().optional().describe("Whether secrets are masked. Default true"),
    })
    .optional(),
};

interface Step {
  connection: DirectConnection;
  caller: Access;
  params: { run: string };
  body: z.output<z.ZodObject<typeof stepFields>>;
}

export const scopeOf = (run: string, { actor, reply, callId }: z.output<typeof toolCall>): ToolScope => ({
  run,
  actor,
  callKey: callKeyOf(reply, callId),
});

const rethrow = (error: LedgerError): never => {
  throw error;
};

export class Steps {
  readonly histories = new Histories();
  private idKey: string | undefined;

  constructor(
    private readonly persons: PersonsInForce,
    private readonly sendTimeoutMs: number,
  ) {}

  /** What the core would remember from earlier steps comes with the request, so each starts with an empty memory. */
  async run<Answer extends object>(
    step: Step,
    more: Partial<AdapterOptions>,
    work: (context: Context) => Promise<Answer>,
  ): Promise<Answer & { masked?: unknown[] }> {
    const { agent, inside, settings: { mask, ...settings } = {} } = step.body;
    const { run } = step.params;
    requireRole(step.caller, ["receive"]);
    requireActor(step.caller, agent);
    const masked: unknown[] = [];
    const ledger = new Ledger<Won>(await this.connectionFor(step), {
      timeoutMs: this.sendTimeoutMs,
      maskSecrets: mask,
      onMasked: (it) => masked.push(it),
    });
    // What an outage means is for the adapter to decide, so every failure is its to hear of.
    const options = { ...settings, ...more, ledger, whenDown: "stop" as const, onDown: rethrow };
    const answer = await work({
      options,
      outage: new Outage(options),
      run: ledger.run(run),
      memory: new RunMemory(),
      name: agent,
      parent: inside && scopeOf(run, inside),
    });
    await ledger.flush();
    return masked.length > 0 ? { ...answer, masked } : answer;
  }

  /** The core shows its host only what is for the step's own agent, or for an actor as which it logs. */
  private async connectionFor({ connection, caller: access }: Step): Promise<Connection> {
    this.idKey ??= await idKeyOf(connection.backend.log);
    const [format, persons] = await Promise.all([formatInForce(connection), this.persons.get()]);
    const bound: Partial<Connection> = {
      format,
      idKey: this.idKey,
      admit(event) {
        requireMayLog(access, event);
        requireFormat(format, event);
        if (persons && keysOf(persons, event.actor).length > 0)
          throw new LedgerError(
            "forbidden",
            `${quote(event.actor)} must sign, and a gateway signs nothing; give the adapter a "user" who has no key`,
          );
      },
      async trail(query) {
        requireActor(access, query.actor);
        return connection.trail(query);
      },
      async dueRecords(query) {
        requireActor(access, query.actor);
        return connection.dueRecords(query);
      },
    };
    return Object.create(connection, Object.getOwnPropertyDescriptors(bound));
  }
}
