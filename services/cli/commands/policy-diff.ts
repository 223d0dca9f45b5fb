import { type Comparison, comparePolicy, type Decision } from "../../analysis/policy-diff.js";
import { logForRun, type RunChoice } from "../../engine/run-records.js";
import { readPolicyFile } from "../../io/policy-input.js";
import { quote } from "../../ledger/names.js";
import type { Scope } from "../../ledger/scope.js";
import { withBackend } from "../../runtime/open-backend.js";
import { presumedFormat } from "../../runtime/policy-admin.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { plural, print, warn } from "../output.js";
import { withProgress } from "../progress.js";

const MOST_IDS = 5;

function describeDecision(decision: Decision): string {
  if ("refused" in decision) return `refused (${decision.refused})`;
  return `${decision.interface} by the rule ${quote(decision.rule)}, ${plural(decision.tokens, "token")}`;
}

function describeItems(verb: string, ids: string[]): string[] {
  const named = ids.slice(0, MOST_IDS).map(quote).join(", ") + (ids.length > MOST_IDS ? ", …" : "");
  return ids.length === 0 ? [] : [`  ${verb} ${plural(ids.length, "item")}: ${named}`];
}

function describeChange({ run, handoff, from, to, before, after, added, removed }: Comparison): string {
  return [
    `run ${quote(run)}, handoff ${quote(handoff)}, from ${quote(from)} to ${quote(to)}`,
    `  before: ${describeDecision(before)}`,
    `  after:  ${describeDecision(after)}`,
    ...describeItems("adds", added),
    ...describeItems("drops", removed),
  ].join("\n");
}

export async function printPolicyDiff(
  options: LedgerSettings & Scope & RunChoice & { json?: boolean },
  file: string,
): Promise<void> {
  const policyFile = await readPolicyFile(file);
  const total = { handoffs: 0, changed: 0, before: 0, after: 0 };
  await withBackend(options, "read", (backend) =>
    withProgress("Comparing", async (progress) => {
      const policy = policyFile({ ledgerFormat: presumedFormat(backend), isTrial: true });
      const log = await logForRun(backend, options);
      for await (const comparison of comparePolicy(log, policy, options, progress.show)) {
        total.handoffs += 1;
        total.before += comparison.before.tokens;
        total.after += comparison.after.tokens;
        if (!comparison.changed) continue;
        total.changed += 1;
        if (process.stdout.isTTY) progress.clear();
        await print(options.json ? JSON.stringify(comparison) : describeChange(comparison));
      }
    }),
  );
  const summary =
    `The policy would have changed ${total.changed.toLocaleString("en")} of ${plural(total.handoffs, "handoff")}. ` +
    `In all: ${plural(total.before, "token")} before, ${total.after.toLocaleString("en")} after.`;
  if (options.json) warn(summary);
  else await print(summary);
}
