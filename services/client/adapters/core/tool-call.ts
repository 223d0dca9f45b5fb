// One call to a tool: asks the gate before it, and logs its result and artifacts after it.

import type { Asked } from "../../../deriving/asks.js";
import type { Part } from "../../../ledger/events.js";
import type { JsonObject } from "../../../ledger/format/canonical.js";
import { callPart } from "../../../message-formats/parts.js";
import { callDigest } from "../../../queries/trail.js";
import type { NewEvent } from "../../ledger.js";
import { argumentsOf, asksOf } from "./asks.js";
import { type Context, callerKey, pepperOf, type ToolScope } from "./context.js";
import { type Call, plain } from "./dialect.js";
import { withCallAsRun } from "./edited-calls.js";
import { turnEvents } from "./events.js";
import { actorIn, callKeyOf, idOf, isLaterPiece, keyOf } from "./ids.js";
import { logOnce } from "./log-once.js";
import type { Caller } from "./memory.js";
import { type Artifact, entryFor, isGated } from "./options.js";
import { DOWN } from "./outage.js";

export interface ToolUse {
  tool: string;
  callId: string;
  input: unknown;
  /** Set where `input` may differ from the model's only by the tool's own defaults. */
  isParsed?: boolean;
}

export interface ToolResult {
  output: unknown;
  /** The result as the model will get it. Absent where only the next model call can tell. */
  parts: Part[] | undefined;
  failed: boolean;
}

const ALLOWED = { allowed: true } as const;

/** After a pause, another process may be the one to run the tool. */
async function callerIn(context: Context, callId: string): Promise<Caller> {
  const { memory, outage, run, name, parent } = context;
  const remembered = memory.callers.get(callerKey(context, callId));
  if (remembered) return remembered;
  const actor = actorIn(parent?.callKey ?? "", name);
  const trail = await outage.attempt(() => run.agent(actor).trail());
  const reply = (trail === DOWN ? [] : trail.marks).findLast(
    (mark) =>
      mark.spoke &&
      !mark.retractedAt &&
      !isLaterPiece(mark.id) &&
      (parent ? mark.actor.startsWith(actor) : mark.actor === actor),
  );
  return { actor: reply?.actor ?? actor, reply: reply?.id };
}

export function artifactEvents(
  context: Context,
  { run, actor, callKey }: ToolScope,
  made: Artifact[],
): (NewEvent & { id: string })[] {
  return made.map((fields) => {
    const id = idOf(keyOf(callKey, "artifact"), fields, ...pepperOf(context));
    return { ...fields, type: "artifact", run, id, actor };
  });
}

export class ToolCall {
  readonly scope: ToolScope;
  private readonly input: JsonObject;

  private constructor(
    private readonly context: Context,
    private readonly use: ToolUse,
    readonly caller: Caller,
  ) {
    this.input = argumentsOf(use.input);
    this.scope = { run: context.run.id, actor: caller.actor, callKey: callKeyOf(caller.reply, use.callId) };
  }

  static async begin(context: Context, use: ToolUse): Promise<ToolCall> {
    const caller = await callerIn(context, use.callId);
    const call = callPart(use.callId, use.tool, plain(use.input)) as Call;
    return new ToolCall(context, use, use.isParsed ? caller : await withCallAsRun(context, caller, call));
  }

  /** In place of the gate, for an observer: logs what the host says the call does, for the auditor to judge. */
  async witness(): Promise<void> {
    const { options, outage, run } = this.context;
    const mapped = entryFor(options.actions, this.use.tool)?.(this.input);
    if (!mapped) return;
    const { actor, callKey } = this.scope;
    const fields = { arguments: this.input, ...mapped, callId: this.use.callId };
    const action = {
      ...fields,
      type: "action" as const,
      run: run.id,
      actor,
      id: idOf(keyOf(callKey, "action"), fields),
    };
    await outage.unlessResting(() => logOnce(this.context, actor, [action]));
  }

  /** What to tell the model, if the tool must not run. */
  async objection(): Promise<string | undefined> {
    const { options, outage, run } = this.context;
    const { tool, callId } = this.use;
    const mapping = entryFor(options.actions, tool);
    const mapped = mapping?.(this.input);
    if (mapping ? !mapped : !isGated(options, tool)) return undefined;
    const agent = run.agent(this.caller.actor);
    const answer = await outage.attempt(async () => {
      const { allowed, calls } = await agent.trail();
      // A resumed call is the same call, and must not spend its approval twice.
      const isResumed = (action: Asked | undefined): boolean =>
        this.caller.reply !== undefined &&
        action !== undefined &&
        allowed.includes(callDigest({ ...action, callId }));
      if (mapped) {
        const action = { arguments: this.input, ...mapped, callId };
        return isResumed(action) ? ALLOWED : agent.authorise(action);
      }
      const asks = await asksOf(options, tool, this.input, calls);
      return isResumed(asks.action) || isResumed(asks.otherwise)
        ? ALLOWED
        : agent.authoriseCall(asks, callId);
    });
    if (answer === DOWN) return "Not run: the ledger is out of reach, so nobody can say that it is allowed.";
    return answer.allowed ? undefined : `Not run (${answer.code}): ${answer.reason}.`;
  }

  async end({ output, parts, failed }: ToolResult): Promise<void> {
    const { options, outage, memory, run } = this.context;
    const { actor, callKey } = this.scope;
    const made = failed ? undefined : entryFor(options.artifacts, this.use.tool)?.(this.input, output);
    const artifacts = artifactEvents(this.context, this.scope, [made ?? []].flat());
    // Without its call in the log, a result waits for the history to bring both.
    const result =
      parts && this.caller.reply
        ? turnEvents(
            run.id,
            { id: idOf(callKey, parts, ...pepperOf(this.context)), actor, role: "tool", parts },
            options.ledger.format,
          )
        : [];
    if (result.length + artifacts.length === 0) return;
    const derives = options.ledger.format >= 2 && result.length > 0;
    const logged = await outage.afterTheFact(async () => {
      await memory.editing;
      // The deriver must see the host's artifacts first, or its own would supersede them.
      await logOnce(this.context, actor, derives ? [...artifacts, ...result] : [...result, ...artifacts]);
      if (derives) await run.agent(actor).derive();
    });
    if (logged !== DOWN) return;
    for (const artifact of artifacts) memory.unloggedArtifacts.set(artifact.id, artifact);
  }
}
