// Lines of a history as events.

import type { Part } from "../../../ledger/events.js";
import type { JsonObject } from "../../../ledger/format/canonical.js";
import { abridged } from "../../../message-formats/abridge.js";
import { fitParts } from "../../../message-formats/fit.js";
import { otherPart, textIn, textPart } from "../../../message-formats/parts.js";
import type { NewEvent } from "../../ledger.js";
import type { Item } from "../../render/items.js";
import { renderConversation } from "../../render/layout.js";
import type { Reply } from "./dialect.js";
import type { Line } from "./history.js";
import { idOf, pieceId } from "./ids.js";

export interface Turn {
  id: string;
  actor: string;
  role: "user" | "assistant" | "tool";
  parts: Part[];
  model?: string | undefined;
  usage?: JsonObject | undefined;
}

/** `format` is the ledger's. From format 2 on, a huge result is abridged, and its middle follows in pieces. */
export function turnEvents(
  run: string,
  { id, actor, role, parts, model, usage }: Turn,
  format = 1,
): NewEvent[] {
  const turns =
    format >= 2
      ? abridged(id, parts)
      : fitParts(parts).map((fitted, piece) => ({ id: pieceId(id, piece), parts: fitted }));
  return turns.map((turn, piece) => ({
    type: "turn",
    run,
    actor,
    ...turn,
    ...("continues" in turn ? { role: "tool" } : { role, model, usage: piece === 0 ? usage : undefined }),
  }));
}

/**
 * In the log a summary stands for every turn before it, but a framework's leaves out the messages that it kept.
 * So those are quoted in it, all but the user's, which every envelope carries.
 */
export function summaryEvent(run: string, summary: Line, lines: Line[], pepper: string[]): NewEvent {
  const turns = lines.filter(({ role }) => role === "assistant" || role === "tool");
  const quoted = renderConversation(
    turns.map(({ id, actor, role, parts }) => ({ type: "turn", id, actor, role, parts }) as Item),
  );
  const text = [textIn(summary.parts), ...(quoted ? ["The latest turns, unabridged:", quoted] : [])].join(
    "\n\n",
  );
  const actor = turns.at(-1)?.actor ?? summary.actor;
  return { type: "summary", run, id: idOf(summary.key, actor, text, ...pepper), actor, text };
}

const STOPPED = otherPart("stopped", "The stream ended before the reply did.");

export const stoppedReply = (text: string): Reply => ({
  said: [{ role: "assistant", parts: [textPart(text), STOPPED] }],
  usage: undefined,
});
