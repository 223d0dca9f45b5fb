// Logs what a history has that the log lacks, and takes back what it has replaced.
import { textIn } from "../../../message-formats/parts.js";
import type { NewEvent } from "../../ledger.js";
import { folderIn } from "../../workspaces.js";
import type { Context } from "./context.js";
import { summaryEvent, turnEvents } from "./events.js";
import { BRIEF, isNew, type Line } from "./history.js";
import { idOf, START_KEY } from "./ids.js";
import { missingTail, retractions, rewindIn } from "./rewinds.js";
import type { Scene } from "./scene.js";

/** An objective is never cut for budget, and the whole message is in a turn. */
const LONGEST_OBJECTIVE = 2000;

export const objectiveIn = (line: Line | undefined): string =>
  textIn(line?.parts ?? [])
    .slice(0, LONGEST_OBJECTIVE)
    .toWellFormed();

function start({ options, run }: Context, lines: Line[]): NewEvent {
  const { user: actor = "user" } = options;
  const cwd = options.ledger.format >= 2 ? folderIn(options) : undefined;
  const labels = cwd ? { cwd, ...options.labels } : options.labels;
  const objective = options.objective ?? objectiveIn(lines.find(({ role }) => role === "user"));
  const id = idOf(START_KEY, actor, objective, labels);
  return { type: "run.started", run: run.id, id, actor, objective, labels };
}

/** A reply that no model made, such as a filter's retelling of the turns that it removed, is no turn of the run. */
function withoutRetellings(fresh: Line[], { memory }: Context): Line[] {
  const isRetelling = (line: Line | undefined): boolean =>
    line?.role === "assistant" && isNew(line) && !memory.unloggedReplies.has(line.key);
  return fresh.filter((line) => !isRetelling(line.role === "tool" ? line.after : line));
}

/** True if the log has changed in a way that bears on who is at work, or on what is sent. */
export async function logFreshLines(context: Context, scene: Scene, isPartial: boolean): Promise<boolean> {
  const { options, memory, run } = context;
  const { lines, log, position } = scene;
  const { trail, actor: agent } = position;
  const { format } = options.ledger;
  const rewind = isPartial || position.offered() ? undefined : rewindIn(lines, log, trail, agent);
  const isShaped = !rewind?.targets.length && missingTail(lines, log).some(({ spoke }) => spoke);
  const unlogged = [...(rewind?.replacements ?? []), ...lines.filter(isNew)];
  const fresh = isShaped ? withoutRetellings(unlogged, context) : unlogged;
  // A subagent's first message is its objective, and a turn as well only where that cannot hold it.
  const briefs = lines.filter((it) => it.seq === BRIEF && !it.mark && objectiveIn(it) !== textIn(it.parts));

  const known = new Set(trail.marks.map(({ id }) => id));
  const events = [
    ...(trail.started ? [] : [start(context, lines)]),
    ...(rewind && format >= 2 ? retractions(run.id, rewind) : []),
    ...briefs.flatMap(({ id, parts }) =>
      turnEvents(run.id, { id, actor: agent, role: "user", parts }, format),
    ),
    ...fresh.flatMap(({ id, actor, role, parts, key }) => {
      if (role === "summary" || role === "system") return [];
      const model = role === "assistant" ? log.everUnder(key)?.model : undefined;
      return turnEvents(
        run.id,
        { actor, role, parts, model, ...memory.unloggedReplies.get(key), id },
        format,
      );
    }),
    ...fresh
      .filter(({ role }) => role === "summary")
      .map((summary) => summaryEvent(run.id, summary, lines, log.pepper)),
    ...memory.unloggedArtifacts.values(),
  ].filter(({ id = "" }) => !known.has(id));
  if (events.length > 0) await options.ledger.append(events);
  const answered = fresh.filter(({ parts }) => parts.some(({ kind }) => kind === "result"));
  for (const actor of new Set(format >= 2 ? answered.map((it) => it.actor) : []))
    await run.agent(actor).derive();
  for (const { key } of lines) memory.unloggedReplies.delete(key);
  for (const { id = "" } of events) memory.unloggedArtifacts.delete(id);
  return rewind !== undefined || fresh.some(({ role }) => role === "assistant" || role === "summary");
}
