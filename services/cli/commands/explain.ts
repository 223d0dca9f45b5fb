import { explainInLines, explainInLog } from "../../analysis/explain/witness.js";
import { logForRun, type RunChoice } from "../../engine/run-records.js";
import { defaultPolicy } from "../../io/bundled.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { print } from "../output.js";
import { withProgress } from "../progress.js";
import { describeExplanation } from "../reports/explanation.js";
import { projectWithWarnings } from "./project.js";

interface Options extends LedgerSettings, RunChoice {
  item?: string;
  file?: string;
  json?: boolean;
}

export async function explain(options: Options, run: string, event: string): Promise<void> {
  const inquiry = { run, event, item: options.item };
  const explanation =
    options.file === undefined
      ? await withBackend(options, "read", async (backend) => {
          const log = await logForRun(backend, { ...options, run });
          return withProgress("Reading", (progress) => explainInLog(log, inquiry, progress.show));
        })
      : explainInLines((await projectWithWarnings(options.file)).lines(), defaultPolicy(), inquiry);
  await print(options.json ? JSON.stringify(explanation, null, 2) : describeExplanation(explanation));
}
