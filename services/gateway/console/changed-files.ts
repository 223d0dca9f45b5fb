// What a run did to files, by its artifacts.
import type { ChangedFile, Changes } from "../../console/answers.js";
import { isMarked, OPERATOR } from "../../ledger/entry.js";
import type { Run } from "../../ledger/run.js";
import { validationOf } from "../../ledger/work-state.js";

export function changesIn({ items }: Run): Changes {
  const standing = items.filter((item) => !item.isRetracted());
  const files = new Map<string, ChangedFile>();
  for (const item of standing) {
    const event = item.type === "artifact" ? item.eventFor(OPERATOR) : undefined;
    if (event?.type !== "artifact") continue;
    const { uri, id, actor } = event;
    const file = files.get(uri) ?? { uri, change: "recorded", events: [] };
    const change = item.format >= 2 ? event.change : undefined;
    // A file that the run made is still new to whoever reads the result, however often it was edited since.
    if (isMarked(item, "undone")) file.change = "undone";
    else if (change && !(file.change === "added" && change === "modified")) file.change = change;
    else if (file.change === "undone") file.change = "recorded";
    file.events.push({ id, actor });
    files.set(uri, file);
  }
  return {
    files: [...files.values()].sort((a, b) => (a.uri < b.uri ? -1 : 1)),
    untraced: standing.filter((item) => item.type === "action" && isMarked(item, "untraced")).length,
    validation: validationOf(standing),
  };
}
