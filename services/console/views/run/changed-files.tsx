import { to } from "../../address.js";
import type { ChangedFile, Changes } from "../../answers.js";
import { number, plural, visible } from "../../format.js";
import { Card } from "../../parts/layout.js";
import { Badge } from "../../parts/marks.js";
import { Some } from "../../parts/some.js";

const FIRST = 8;
const MOST_LINKS = 8;
const TONES: Record<string, string> = { added: "good", modified: "info", deleted: "bad" };

const VALIDATIONS: Record<Changes["validation"], [tone: string, words: string]> = {
  passed: ["good", "the last check passed"],
  failed: ["bad", "the last check failed"],
  unknown: ["", "the last check has no known outcome"],
  stale: ["warn", "changed since the last check"],
  missing: ["warn", "no check is recorded"],
};

function File({ run, file: { uri, change, events } }: { run: string; file: ChangedFile }) {
  const skipped = Math.max(0, events.length - MOST_LINKS);
  return (
    <div class="line file">
      <Badge tone={TONES[change]}>{change}</Badge>
      <a href={to.conversation(run, events.at(-1)?.id)}>
        <code>{visible(uri)}</code>
      </a>
      {events.length > 1 && (
        <span class="changes muted">
          changes {skipped > 0 && "… "}
          {events.slice(skipped).map(({ id }, index) => (
            <a key={id} href={to.conversation(run, id)}>
              {skipped + index + 1}
            </a>
          ))}
        </span>
      )}
      <bdi class="by">{[...new Set(events.map(({ actor }) => actor))].join(", ")}</bdi>
    </div>
  );
}

export function ChangedFiles({
  run,
  changes: { files, untraced, validation },
}: {
  run: string;
  changes: Changes;
}) {
  const [tone, words] = VALIDATIONS[validation];
  const changed = files.filter(({ change }) => change !== "undone");
  const undone = files.filter(({ change }) => change === "undone");
  const restored = undone.length > 0 ? `, and ${number(undone.length)} again as the run found them` : "";
  const note = files.length === 0 ? "None is recorded" : number(changed.length) + restored;
  return (
    <Card title="Changed files" note={note} tools={files.length > 0 && <Badge tone={tone}>{words}</Badge>}>
      <Some of={[...changed, ...undone]} first={Math.min(FIRST, changed.length)} name="files">
        {(file) => <File key={file.uri} run={run} file={file} />}
      </Some>
      {untraced > 0 && (
        <p class="line muted">
          {plural(untraced, "call")} may have changed files that the log does not name.
        </p>
      )}
    </Card>
  );
}
