import type { Advice } from "./events.js";

/** Whether it tells the receiver how the work stands. Other advice is for whoever arranges the handoff. */
export function isWorkState({ code }: Advice): boolean {
  return code === "changes" || code === "unanswered-calls" || code.startsWith("validation-");
}
