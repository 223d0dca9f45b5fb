// The SWE-bench runs as events, each ending in a request up to a stronger model and one down to a cheaper.
import { handoff } from "./cli.js";
import { sharedData } from "./shared-data.js";

const [SMALL, LARGE] = ["anthropic/claude-haiku-4-5", "google/gemini-3-pro-preview"];

export async function eventsWithHandoffs() {
  const imported = await handoff(["import", "--print", sharedData("traces/mini-swe-agent/gemini-3-pro")]);
  const events = imported.lines().filter(({ type }) => type !== "run.finished");
  const starts = events.filter(({ type }) => type === "run.started");
  for (const start of starts) {
    Object.assign(start, { imported: undefined, labels: { ...start.labels, workspace: "shared" } });
    const { run } = start;
    const { actor } = events.find((event) => event.run === run && event.role === "assistant");
    const request = { type: "handoff.requested", run, actor };
    events.push({
      ...request,
      id: "up",
      to: "strong",
      shape: "escalation",
      fromModel: SMALL,
      toModel: LARGE,
    });
    events.push({
      ...request,
      id: "down",
      to: "cheap",
      shape: "downshift",
      fromModel: LARGE,
      toModel: SMALL,
    });
  }
  return { events, runs: starts.length };
}
