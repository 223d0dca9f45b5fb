// Findings as people write them in YAML: one record, a list, a list under `findings`, or a record to each document.
import { z } from "zod";
import type { Finding } from "../ledger/draft-check.js";
import { LedgerError } from "../ledger/errors.js";
import { name, text } from "../ledger/fields.js";
import { isObject } from "../ledger/format/canonical.js";
import { quote } from "../ledger/names.js";
import { type Problem, problemsIn } from "../ledger/problems.js";
import { FINDING_STATUSES } from "../ledger/reviews.js";
import { parseYamlTexts } from "../ledger/yaml-file.js";

const PROSE = ["evidence", "scope", "citation", "counterevidence"];
const CHOICES = ["uncertainty", "provenance", "status", "requiresReview"];

const record = z.strictObject({
  id: name.optional(),
  claim: text,
  ...Object.fromEntries(PROSE.map((field) => [field, text.optional()])),
  uncertainty: z.enum(["fact", "estimate", "interpretation", "prediction"]).optional(),
  provenance: z.enum(["observed", "inferred", "assumed"]).optional(),
  status: z.enum(FINDING_STATUSES).optional(),
  requiresReview: z.enum(["true", "false", "yes", "no"]).optional(),
  supersedes: name.optional(),
});

const bare = (field: string): string => field.toLowerCase().replace(/[-_ ]/g, "");
const FIELDS = new Map(Object.keys(record.shape).map((field) => [bare(field), field]));

/** A citation may be its address and its metadata, and evidence a list of quotations. */
function flattened(value: unknown): string {
  return typeof value === "object"
    ? Object.values(value ?? {})
        .map(flattened)
        .join("; ")
    : String(value);
}

/** Under the fields' own names, whatever their case, and without those that are left empty. */
function read(written: unknown): (Omit<Finding, "id"> & { id?: string }) | Problem[] {
  if (!isObject(written)) return [{ path: [], message: 'must be a finding, with fields such as "claim"' }];
  const fields = new Map<string, unknown>();
  const keys = new Map<PropertyKey, string>();
  for (const [key, given] of Object.entries(written)) {
    const field = FIELDS.get(bare(key)) ?? key;
    if (keys.has(field)) return [{ path: [key], message: "is given twice" }];
    keys.set(field, key);
    const value = PROSE.includes(field) ? flattened(given) : (given ?? "");
    if (typeof value !== "string") fields.set(field, value);
    else if (!/^(?:null|~)?$/i.test(value.trim()))
      fields.set(field, CHOICES.includes(field) ? value.trim().toLowerCase() : value.trim());
  }
  const finding = Object.fromEntries(fields);
  const problems = problemsIn(record, finding, "refuse");
  if (problems.length > 0)
    return problems.map(({ path: [field = ""], message }) => ({ path: [keys.get(field) ?? field], message }));
  const { requiresReview, ...rest } = record.parse(finding);
  return requiresReview === "true" || requiresReview === "yes" ? { ...rest, requiresReview: true } : rest;
}

/** A finding with no `id` is `f1`, `f2` and so on, by its place in the file. */
export function parseFindings(source: string, fileName: string): Finding[] {
  const findings = new Map<string, Finding>();
  for (const { value, refusal } of parseYamlTexts(source, fileName, "invalid-input")) {
    const isNamed = isObject(value) && "findings" in value;
    const list = isNamed ? value.findings : value;
    const entries = Array.isArray(list) ? list : list ? [list] : [];
    for (const [index, written] of entries.entries()) {
      const at = [...(isNamed ? ["findings"] : []), ...(Array.isArray(list) ? [index] : [])];
      const found = read(written);
      if (Array.isArray(found)) throw refusal(found.map((it) => ({ ...it, path: [...at, ...it.path] })));
      const { id = `f${findings.size + 1}`, supersedes } = found;
      if (findings.has(id))
        throw refusal([{ path: [...at, "id"], message: `is ${quote(id)}, as is an earlier finding's` }]);
      const old = supersedes === undefined ? undefined : findings.get(supersedes);
      if (old) old.status = "superseded";
      else if (supersedes !== undefined)
        throw refusal([{ path: [...at, "supersedes"], message: "names no earlier finding" }]);
      findings.set(id, { ...found, id });
    }
  }
  if (findings.size === 0) throw new LedgerError("invalid-input", `${fileName}: it holds no finding`);
  return [...findings.values()];
}
