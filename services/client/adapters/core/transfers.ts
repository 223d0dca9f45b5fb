// Makes the handoffs that a model call implies.
import type { Envelope } from "../../../ledger/envelope.js";
import { LedgerError } from "../../../ledger/errors.js";
import { quote } from "../../../ledger/names.js";
import { noteOf } from "../../../message-formats/transfers.js";
import { ADAPTER_ID_PREFIX } from "../../../queries/marks.js";
import type { Agent } from "../../agent.js";
import type { Fields } from "../../fields.js";
import { CHAT_OBJECTIVE } from "../../render/chat.js";
import type { Rendering } from "../../render/index.js";
import type { Item } from "../../render/items.js";
import { renderConversation } from "../../render/layout.js";
import type { Account, Summarise } from "../../summaries.js";
import type { Won } from "../../workspaces.js";
import type { Due } from "./agent-position.js";
import type { Context } from "./context.js";
import { historyKept, renderedReturn } from "./delivery.js";
import { callsIn } from "./dialect.js";
import { isNew } from "./history.js";
import { idOf, isLaterPiece, keyIn, keyOf, START_KEY, wholeOf } from "./ids.js";
import { isObserving } from "./options.js";
import type { Scene } from "./scene.js";

type Request = Fields<"handoff.requested"> & { id: string };

const OVERTAKEN =
  "The conversation went on before this could be accepted, so it governed nothing that a model was sent";

/**
 * A summariser reads the log, and its summary would bring back what the host took out of the history.
 * A receiver with no history has had nothing taken out.
 */
function ofHistory(summarise: Summarise | undefined, { lines, position }: Scene): Summarise | undefined {
  if (!summarise || lines.every(({ role }) => role === "user") || position.held?.format === "chat")
    return summarise;
  const given = new Set(lines.map(({ id }) => id));
  const isRemoved = ({ id, type }: Item): boolean =>
    type === "turn" && id.startsWith(ADAPTER_ID_PREFIX) && !given.has(wholeOf(id));
  return (text, conversation) => {
    const left = conversation.filter((item) => !isRemoved(item));
    return summarise(left.length === conversation.length ? text : renderConversation(left), left);
  };
}

/** The run's objective is a copy of its first message, which a chat leaves behind and a person may edit. */
function chatObjective({ lines, log, position, isObjectiveCopied }: Scene): string | undefined {
  const { trail, chain } = position;
  const source = chain.at(-1)?.objectiveFrom;
  if (log.name !== "" || !isObjectiveCopied || (source && keyIn(source) !== START_KEY)) return undefined;
  const logged = trail.marks.filter(({ role, id }) => role === "user" && !isLaterPiece(id));
  const asked = lines.filter(({ role }) => role === "user");
  // A retry finds these lines logged, and must make the same request.
  const isAfterReplies = lines.every(({ seq = 0 }) => seq > (log.replies.at(-1)?.seq ?? 0));
  const isUnanswered = asked.length === lines.length && isAfterReplies && !position.lastReply();
  // A receiver in another process is given a prompt of its own, and the run's objective still holds.
  if (isUnanswered && !logged[0]?.retractedAt) return undefined;
  const later =
    logged.filter((mark) => mark.actor === logged[0]?.actor).length - 1 + asked.filter(isNew).length;
  return later > 0 && log.replies.length > 0 ? CHAT_OBJECTIVE : undefined;
}

export class Transfers {
  constructor(
    private readonly context: Context,
    private readonly agent: Agent<Won>,
    private readonly model: string | undefined,
  ) {}

  /** Brings back the subagents whose tool calls have ended. True if there were any. */
  async returnSubagents({ position, lines }: Scene): Promise<boolean> {
    const { run } = this.context;
    const results = lines.slice(lines.findLastIndex(({ role }) => role === "assistant") + 1);
    let returned = false;
    for (const { key, actor: to } of results.filter(({ role }) => role === "tool")) {
      for (const worker of position.workersOf(key)) {
        const id = idOf(keyOf("return", worker), to);
        const state = position.trail.moves.find((move) => move.id === id)?.state;
        if (state === "accepted" || state === "declined") continue;
        const envelope =
          position.envelope(id) ?? (await run.agent(worker).transfer({ id, to, shape: "return" }));
        // If the parent handed off in the same turn, no model reads this.
        const account = to === this.agent.name ? async (it: Envelope) => this.accountOfReturn(it) : undefined;
        await run.agent(to).receive(envelope, { account });
        returned = true;
      }
    }
    return returned;
  }

  private accountOfReturn(envelope: Envelope): Rendering["rendered"] {
    if (isObserving(this.context.options)) return historyKept(envelope);
    return renderedReturn(envelope).rendered;
  }

  /** The envelope that this call must accept first, if any. */
  async offer(scene: Scene, due: (Due & { objective?: string }) | undefined): Promise<Envelope | undefined> {
    const { run, options } = this.context;
    const { position } = scene;
    const offered = position.offered();
    const request = !offered && due ? this.request(scene, due) : undefined;
    for (const { id, to } of position.overtaken(request?.id))
      await run.agent(to).decline({ handoff: id, to }, OVERTAKEN);
    if (!request || !due) return offered && position.envelope(offered.id);
    return (
      position.envelope(request.id) ??
      run.agent(due.from).transfer(request, { summarise: ofHistory(options.summarise, scene) })
    );
  }

  async accept(scene: Scene, envelope: Envelope, account: Account): Promise<void> {
    const summarise = ofHistory(this.context.options.summarise, scene);
    if (await this.agent.receive(envelope, { summarise, account })) return;
    const { moves } = await this.agent.trail();
    if (moves.some(({ id, state }) => id === envelope.handoff && state === "accepted")) return;
    throw new LedgerError(
      "not-receiver",
      `the handoff ${quote(envelope.handoff)} was withdrawn before it was accepted`,
    );
  }

  private request(
    scene: Scene,
    { from, fromModel, shape, objective: brief }: Due & { objective?: string },
  ): Request {
    const { position, lines } = scene;
    const objective = brief ?? (this.context.options.ledger.format >= 2 ? chatObjective(scene) : undefined);
    const [to, toModel] = [this.agent.name, this.model];
    const last = lines.findLast(({ role }) => role === "assistant");
    // A filter may have taken the transfer away, and an earlier one is not this one.
    const reply =
      from !== to && last?.actor === from && (last.seq ?? 0) >= (position.lastReply(from)?.seq ?? 0)
        ? last
        : undefined;
    const input = callsIn(reply?.parts ?? []).at(-1)?.arguments ?? {};
    const nextAction = typeof input.nextAction === "string" ? input.nextAction : undefined;
    const added = this.context.options.handoff?.({ from, to, fromModel, toModel, shape, input });
    const fields = { objective, nextAction, ...added, to, shape, fromModel, toModel };
    const moment = keyOf(lines.at(-1)?.id, position.held?.id, position.lastReply()?.id);
    // A delegate's lines are its own. The note is no part of the id, which must be the same under either format.
    const note = reply && shape !== "delegate" ? noteOf(reply.parts) : undefined;
    return { ...fields, note, id: idOf(keyOf(moment, from, to), fields) };
  }
}
