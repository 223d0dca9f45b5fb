// Whole drafts on five-field findings. They are synthetic and model-labelled.
import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { parseFindings } from "../../../services/io/findings-file.js";
import type { DraftCheck } from "../../../services/ledger/draft-check.js";

const LABEL = /^(- )?\[([a-z-]+)\] /;

/** The rules were tuned on `tuning`. Whoever reads the errors on `held-out` must move those drafts there. */
export function wholeDrafts(part: "tuning" | "held-out") {
  const folder = new URL(`drafts/${part}/`, import.meta.url);
  return readdirSync(folder).map((name) => {
    const source = readFileSync(new URL(name, folder), "utf8");
    const lines: string[] = parse(source).draft.split("\n");
    return {
      name,
      findings: parseFindings(source, name),
      draft: lines.map((line) => line.replace(LABEL, "$1")).join("\n"),
      sentences: lines
        .filter((line) => /^[^#]/.test(line))
        .map((line) => ({ text: line.replace(LABEL, "").replace(/^- /, ""), label: LABEL.exec(line)?.[2] })),
    };
  });
}

/** A sentence that claims nothing counts only if it is flagged, and then as a faithful one. */
export function outcomesOf({ name, sentences }: ReturnType<typeof wholeDrafts>[number], check: DraftCheck) {
  return sentences.flatMap(({ text, label }) => {
    const flags = check.sentences
      .filter((it) => text.includes(it.text) || it.text.includes(text))
      .flatMap((it) => it.flags);
    const flagged = flags.length > 0;
    if (label === "-" && !flagged) return [];
    return [{ document: name, text, label, flags, flagged, faulty: label !== undefined && label !== "-" }];
  });
}
