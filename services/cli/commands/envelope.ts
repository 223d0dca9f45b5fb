import { coldRead } from "../../analysis/cold-read.js";
import { type RenderFormat, render } from "../../client/render/index.js";
import { assembleEnvelope, type Envelope } from "../../ledger/envelope.js";
import { LedgerError } from "../../ledger/errors.js";
import { sealOf } from "../../ledger/handoffs.js";
import { quote } from "../../ledger/names.js";
import type { Run } from "../../ledger/run.js";
import { chatModel } from "../../runtime/chat-model.js";
import { withBackend } from "../../runtime/open-backend.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { readRun } from "../../storage/history.js";
import { print, Refused } from "../output.js";
import { projectWithWarnings } from "./project.js";

interface Options extends LedgerSettings {
  file?: string;
  format: "json" | RenderFormat;
  model?: string;
  maxCharacters?: number;
  coldRead?: string;
}

function envelopeOf(run: Run, id: string | undefined): Envelope {
  const { all } = run.handoffs;
  const handoff = id === undefined ? (all.findLast(sealOf) ?? all.at(-1)) : run.handoffs.get(id);
  if (!handoff)
    throw new LedgerError("not-found", `run ${quote(run.id)} has no handoff${id ? ` ${quote(id)}` : ""}`);
  const outcome = handoff.outcome?.event;
  if (!outcome)
    throw new LedgerError("not-found", `${quote(handoff.id)} is not sealed yet; is a projector running?`);
  if (outcome.type === "handoff.sealed") return assembleEnvelope(run, handoff, outcome);
  throw new Refused(`the handoff ${quote(handoff.id)} was refused (${outcome.code}): ${outcome.message}`);
}

async function readCold(found: Envelope, address: string, { model, maxCharacters }: Options): Promise<void> {
  if (model === undefined)
    throw new LedgerError("invalid-input", "--cold-read needs --model, as that server names it");
  const ask = chatModel(address, model, process.env.HANDOFF_MODEL_KEY);
  const report = await coldRead(found, render(found, { format: "markdown", maxCharacters }).body, ask);
  await print(JSON.stringify(report, null, 2));
  const missed = report.comparisons.filter(({ recalled }) => !recalled);
  if (missed.length > 0)
    throw new Refused(`the model missed ${missed.length} of ${report.comparisons.length}`);
}

export async function envelope(options: Options, runId: string, handoff?: string): Promise<void> {
  const { format, model, maxCharacters } = options;
  if (format === "json" && options.coldRead === undefined && (model ?? maxCharacters) !== undefined) {
    throw new LedgerError("invalid-input", "--model and --max-characters need a --format other than json");
  }
  const run =
    options.file === undefined
      ? await withBackend(options, "read", async (backend) => (await readRun(backend, runId)).run)
      : (await projectWithWarnings(options.file)).runs.get(runId);
  if (!run || run.seq === 0) throw new LedgerError("not-found", `there is no run ${quote(runId)}`);
  const found = envelopeOf(run, handoff);
  if (options.coldRead !== undefined) return readCold(found, options.coldRead, options);
  if (format === "json") return print(JSON.stringify(found, null, 2));
  const { body } = render(found, { format, model, maxCharacters });
  await print(typeof body === "string" ? body : JSON.stringify(body));
}
