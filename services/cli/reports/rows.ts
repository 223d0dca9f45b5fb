// A query's rows as aligned text, JSON Lines or CSV.
import type { Kind } from "../../indexer/query/answers.js";
import { isObject, type JsonObject } from "../../ledger/format/canonical.js";
import { plural, printable } from "../output.js";
import { cell } from "./csv.js";

export type Listed = Kind | "groups" | "costs";
export type Format = "text" | "json" | "csv";

const ROUTE = "label fromModel toModel direction interface handoffs deliveredTokens";
const FLAG = "run id seq actor model type action resource loggedAt partition offset message related";

const CSV_COLUMNS: Record<Listed, string> = {
  runs: "run status objective labels origin agents models events handoffs violations openViolations inputTokens outputTokens costUsd firstAt lastAt",
  events: `run id seq type actor model action resource blocked basis authorisedBy grant rootGrant holder handoff from to fromModel
    toModel direction interface tokens role inputTokens outputTokens costUsd time loggedAt partition offset fields`,
  violations: `code family state assignee triagedBy why ${FLAG}`,
  advisories: `code ${FLAG}`,
  groups: "count code actor resource state",
  costs: `${ROUTE} heldTokens envelopeUsd inputTokens outputTokens spentUsd unpriced debtCalls debtTokens succeeded failed lost qualified qualifiedBy`,
};

const TEXT_COLUMNS: Record<Listed, string> = {
  runs: "firstAt run status events handoffs violations costUsd labels objective",
  events: "loggedAt run id type actor what",
  violations: "loggedAt code state run id assignee message",
  advisories: "loggedAt code run id message",
  groups: "count code actor resource state",
  costs: `${ROUTE} envelopeUsd spentUsd unpriced debtCalls succeeded failed lost qualified`,
};

const NOUNS: Record<Listed, string> = {
  runs: "run",
  events: "event",
  violations: "violation",
  advisories: "advisory",
  groups: "group",
  costs: "group",
};
/** A longer value is printed whole, and only pushes the rest of its own line along. */
const WIDEST = 40;

function allowedBy({ blocked, basis, authorisedBy, rootGrant }: JsonObject): string {
  if (basis === "grant") return `, allowed by ${authorisedBy} (${rootGrant})`;
  const words: JsonObject = {
    principal: ", as a principal",
    ungoverned: ", which needs no grant",
    none: blocked ? ", blocked" : ", which nobody allowed",
  };
  return `${words[`${basis}`] ?? ""}`;
}

function whatOf(row: JsonObject): string {
  const { action, resource, holder, from, to, handoff, role, fields } = row;
  const deed =
    action === undefined ? resource : `${action} on ${resource}${holder ? ` to ${holder}` : allowedBy(row)}`;
  const found = Array.isArray(fields) && `found in ${fields.join(", ")}`;
  return [deed ?? (to ? `${from} to ${to}` : (handoff ?? role)), found].filter(Boolean).join("; ");
}

function valueIn(row: JsonObject, column: string): string | number | undefined {
  const triage = isObject(row.triage) ? row.triage : {};
  const value = column === "triagedBy" ? triage.by : column === "why" ? triage.why : row[column];
  if (Array.isArray(value)) return value.join(" ");
  if (isObject(value))
    return Object.entries(value)
      .map((pair) => pair.map((it) => (/[\s"]/.test(`${it}`) ? JSON.stringify(it) : it)).join("="))
      .join(" ");
  return typeof value === "number" ? value : value == null ? undefined : `${value}`;
}

function textIn(row: JsonObject, column: string): string {
  const value = row[column];
  if (column === "qualified" && value !== undefined)
    return value === null ? "model unknown" : value ? `by ${valueIn(row, "qualifiedBy")}` : "NOT QUALIFIED";
  if (column.endsWith("Usd") && value === 0 && row.unpriced) return "";
  if (typeof value === "number")
    return column.endsWith("Usd") ? value.toFixed(4) : value.toLocaleString("en");
  if (column.endsWith("At") && typeof value === "string") return `${value.slice(0, 19)}Z`;
  // A line break in a name must not pass for another row.
  return printable(`${column === "what" ? whatOf(row) : (valueIn(row, column) ?? "")}`)
    .replaceAll("\n", "\\n")
    .replaceAll("\t", "\\t");
}

export class RowPrinter {
  count = 0;
  private columns: string[];
  private widths: number[] = [];

  constructor(
    private readonly what: Listed,
    private readonly format: Format,
  ) {
    this.columns = (format === "csv" ? CSV_COLUMNS : TEXT_COLUMNS)[what].split(/\s+/);
  }

  lines(given: object[]): string[] {
    const rows = given as JsonObject[];
    const isFirst = this.count === 0 && rows.length > 0;
    this.count += rows.length;
    if (this.format === "json") return rows.map((row) => JSON.stringify(row));
    if (this.format === "text") return this.aligned(rows, isFirst);
    const lines = rows.map((row) => this.columns.map((column) => cell(valueIn(row, column))).join(","));
    return isFirst ? [this.columns.join(","), ...lines] : lines;
  }

  end(): string[] {
    if (this.format === "text") return [`${plural(this.count, NOUNS[this.what])}.`];
    return this.format === "csv" && this.count === 0 ? [this.columns.join(",")] : [];
  }

  private aligned(rows: JsonObject[], isFirst: boolean): string[] {
    if (isFirst && this.what === "costs")
      this.columns = this.columns.filter((it) => rows.some((row) => it in row));
    const { columns } = this;
    const cells = [
      ...(isFirst ? [columns] : []),
      ...rows.map((row) => columns.map((column) => textIn(row, column) || "-")),
    ];
    this.widths = columns.map((_, at) =>
      cells.reduce(
        (most, line) => Math.max(most, Math.min(WIDEST, line[at]?.length ?? 0)),
        this.widths[at] ?? 0,
      ),
    );
    return cells.map((line) =>
      line
        .map((text, at) => text.padEnd(this.widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    );
  }
}
