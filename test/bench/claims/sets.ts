// The human-labelled sets, read in place. None of their text is in this repository.
import { readFileSync } from "node:fs";
import type { Finding } from "../../../services/ledger/draft-check.js";
import { sharedData } from "../../support/shared-data.js";

export interface Row {
  /** Rows of one document share a fold. */
  document: string;
  draft: string;
  findings: Finding[];
  faulty: boolean;
}

export const linesOf = (file: string) =>
  readFileSync(sharedData(`claims/${file}`), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

export const asFindings = (claims: string[]): Finding[] =>
  claims.map((claim, at) => ({ id: `f${at}`, claim, provenance: "observed" }));

export const wice = (): Row[] =>
  linesOf("wice/claims.jsonl").map(({ title, claim, evidence, label }) => ({
    document: title,
    draft: claim,
    findings: asFindings(evidence),
    faulty: label !== "supported",
  }));

export const factcheck = (): Row[] =>
  linesOf("factcheck/pairs.jsonl").map(({ response_id, claim, evidence, label }) => ({
    document: `answer ${response_id}`,
    draft: claim,
    findings: asFindings([evidence]),
    faulty: label !== "completely-support",
  }));

export const pressReleases = (): Row[] =>
  linesOf("strength/pairs.jsonl").map(({ id, source, draft, label }) => ({
    document: id,
    draft,
    findings: asFindings([source]),
    faulty: label === "exaggerates",
  }));
