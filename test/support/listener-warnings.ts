import { setImmediate as nextTurn } from "node:timers/promises";
import { onTestFinished } from "vitest";

/** Collects Node's warnings of too many listeners until the test ends. The function that it returns gives them. */
export function listenerWarnings() {
  const messages = [];
  const note = ({ name, message }) => name === "MaxListenersExceededWarning" && messages.push(message);
  process.on("warning", note);
  onTestFinished(() => void process.off("warning", note));
  // Node emits a warning on a later tick than its cause.
  return () => nextTurn(messages);
}
