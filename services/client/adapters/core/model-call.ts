// One call to a model: logs what led up to it, moves the work if it has moved, and says what to send.

import type { Envelope } from "../../../ledger/envelope.js";
import { ADAPTER_ID_PREFIX } from "../../../queries/marks.js";
import type { Trail } from "../../../queries/trail.js";
import type { Agent } from "../../agent.js";
import type { Rendering } from "../../render/index.js";
import type { Won } from "../../workspaces.js";
import { AgentPosition, type Due } from "./agent-position.js";
import { type Context, callerKey, pepperOf } from "./context.js";
import { Delivery, historyKept } from "./delivery.js";
import { callsIn, type Dialect, type Reply, type Said } from "./dialect.js";
import { logFreshLines, objectiveIn } from "./fresh-lines.js";
import { BRIEF, lineUp } from "./history.js";
import { actorIn, keyIn, START_KEY, threadFor, threadOf } from "./ids.js";
import { inputFor } from "./input.js";
import { isObserving } from "./options.js";
import { DOWN } from "./outage.js";
import { isFull, needsTurnsFromLog } from "./receiver.js";
import { logReply, type ReplyPlace } from "./replies.js";
import type { Scene } from "./scene.js";
import { Thread } from "./thread.js";
import { Transfers } from "./transfers.js";

export interface Asking<Message> {
  messages: Message[];
  model: string | undefined;
  /** Whether the provider's server holds the rest of the history. */
  isPartial: boolean;
  /** Whether the host is known to have chosen these messages from a longer history. */
  isFiltered?: boolean;
}

/** A subagent is known by its first message, or by its last tool call once the framework has cut that message. */
function threadIn(context: Context, callKey: string, history: Said[]): string {
  const call = callsIn(history.findLast(({ role }) => role === "assistant")?.parts ?? []).at(-1);
  const first = history.find(({ role }) => role !== "system");
  const caller =
    first?.role !== "user" && call && context.memory.callers.get(callerKey(context, call.callId));
  return caller ? threadOf(caller.actor) : threadFor(callKey, first);
}

export class ModelCall<Message> {
  private readonly history: Said[];
  private readonly thread: string;
  private readonly agent: Agent<Won>;
  private scene: Scene | undefined;
  private isDown = false;

  constructor(
    private readonly context: Context,
    private readonly dialect: Dialect<Message>,
    private readonly asking: Asking<Message>,
  ) {
    const { parent, run, name } = context;
    this.history = asking.messages.map((message) => dialect.read(message));
    this.thread = parent ? threadIn(context, parent.callKey, this.history) : "";
    this.agent = run.agent(actorIn(this.thread, name), { model: asking.model });
  }

  async begin(): Promise<void> {
    const { outage, memory } = this.context;
    this.isDown = (await outage.unlessResting(() => this.catchUp())) === DOWN;
    const remembered = memory.trails.get(this.agent.name);
    if (this.isDown && remembered) this.standOn(remembered);
  }

  /** The messages to send in place of the framework's, and whether the model has anything to fetch. */
  input(): { messages: Message[]; canFetch: boolean } {
    const { scene, dialect, agent } = this;
    const { messages } = this.asking;
    if (!scene) return { messages, canFetch: false };
    const delivery = this.deliveryIn(scene);
    const items = delivery?.fetchable ?? [];
    this.context.memory.fetchable.set(agent.name, { handoff: delivery?.move.id ?? "", items });
    return { messages: inputFor(messages, scene, delivery, dialect), canFetch: items.length > 0 };
  }

  /** Where its reply will stand. */
  get place(): ReplyPlace {
    const { scene, thread, asking } = this;
    return { thread, model: asking.model, after: scene?.lines.at(-1)?.id, held: scene?.position.held?.id };
  }

  /** Resolves once the reply is in the log, so that it stands before what its tools do. */
  async replied(reply: Reply): Promise<void> {
    const { context, scene, isDown } = this;
    const known = scene && { log: scene.log, marks: scene.position.trail.marks };
    await logReply(context, this.place, reply, { known, isDown });
  }

  private async catchUp(): Promise<void> {
    const { context } = this;
    const { parent, options } = context;
    const { model, isPartial } = this.asking;
    let scene = await this.read();
    // A subagent's history starts after its delegate.
    if (parent && scene.position.chain.length === 0) {
      const objective = objectiveIn(scene.lines.find(({ seq }) => seq === BRIEF)) || undefined;
      scene = await this.take(scene, {
        from: parent.actor,
        fromModel: undefined,
        shape: "delegate",
        objective,
      });
    }
    // Who spoke, and with which model, decides what is due.
    if (await logFreshLines(context, scene, isPartial)) scene = await this.read();
    if (await this.transfers.returnSubagents(scene)) scene = await this.read();
    const mustContinue = options.summarise && isFull(scene, this.deliveryIn(scene)?.kept ?? scene.lines);
    await this.take(scene, scene.position.due(scene.lines, model, mustContinue ?? false));
  }

  private get transfers(): Transfers {
    return new Transfers(this.context, this.agent, this.asking.model);
  }

  private deliveryIn(scene: Scene): Delivery | undefined {
    const { held } = scene.position;
    const envelope = held && scene.position.envelope(held.id);
    return envelope && new Delivery(scene, envelope, held, held.format === "chat");
  }

  private async take(before: Scene, due: (Due & { objective?: string }) | undefined): Promise<Scene> {
    const envelope = await this.transfers.offer(before, due);
    if (!envelope) return before;
    await this.transfers.accept(before, envelope, (offered) => this.accountOf(offered));
    return envelope.workspace || !this.scene ? this.read() : this.scene;
  }

  private async accountOf(envelope: Envelope): Promise<Rendering["rendered"]> {
    const scene = await this.read();
    const { trail } = scene.position;
    const move = trail.moves.find(({ id }) => id === envelope.handoff);
    if (!move) throw new Error("a trail has every handoff to its actor");
    const { options, memory } = this.context;
    const fromLog =
      options.turnsFromLog !== false &&
      !this.asking.isFiltered &&
      needsTurnsFromLog(scene, move, move.id.startsWith(ADAPTER_ID_PREFIX), memory);
    const delivery = new Delivery(scene, envelope, move, fromLog && !isObserving(options));
    const rendered = isObserving(options) ? historyKept(envelope, delivery.leftOut) : delivery.account();
    // An acceptance that times out may yet be in the log, so from here on the model gets the envelope.
    const accepted = {
      ...move,
      state: "accepted" as const,
      format: rendered.format,
      leftOut: delivery.leftOut,
    };
    this.standOn({ ...trail, moves: trail.moves.map((it) => (it === move ? accepted : it)) }, scene);
    return rendered;
  }

  private async read(): Promise<Scene> {
    return this.standOn(await this.agent.trail());
  }

  /** `known` is a scene with the same marks. */
  private standOn(trail: Trail, known?: Scene): Scene {
    const { options, memory } = this.context;
    const { agent } = this;
    if (options.whenDown === "continue" && !isObserving(options)) memory.trails.set(agent.name, trail);
    const { lines, log } = known ?? this.linedUp(trail);
    const isStartedHere = !trail.started || trail.marks.some(({ id }) => keyIn(id) === START_KEY);
    this.scene = {
      lines,
      log,
      position: new AgentPosition(trail, agent.name),
      model: this.asking.model,
      isObjectiveCopied: isStartedHere && options.objective === undefined,
    };
    return this.scene;
  }

  private linedUp({ marks }: Trail): Pick<Scene, "lines" | "log"> {
    const { options, memory, parent } = this.context;
    const user = parent?.actor ?? options.user ?? "user";
    const log = new Thread(this.thread, marks, user, pepperOf(this.context));
    const authorOf = (key: string) => memory.unloggedReplies.get(key)?.actor;
    const speakers = { agent: this.agent.name, user, authorOf };
    const lines = lineUp(this.history, log, speakers, this.dialect.splitsReplies);
    // What a subagent is first asked is the delegate's objective.
    const [first] = lines;
    if (parent && first?.role === "user" && (!first.mark || first.mark === log.turns[0])) first.seq = BRIEF;
    return { lines, log };
  }
}
