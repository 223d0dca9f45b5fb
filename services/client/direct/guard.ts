// Logs a publication or a waiver, unless the auditor would report it for what the checks say.
import type { ReadOn, RunState } from "../../engine/run-view.js";
import { UNREDACTED } from "../../ledger/entry.js";
import { LedgerError } from "../../ledger/errors.js";
import type { EventOf } from "../../ledger/events.js";
import { sameContent } from "../../ledger/format/hash.js";
import { isProvenPerson } from "../../ledger/identity.js";
import { ONLY_A_PERSON } from "../../ledger/logged-checks.js";
import { quote } from "../../ledger/names.js";
import { digestOfDraft, objectionToPublishing } from "../../ledger/publication.js";
import { readable } from "../../ledger/reading.js";
import type { Guarded } from "../connection.js";
import type { Writer } from "../writer.js";
import { requireFreeId, requireSignature } from "./gate.js";

function requirePublishable(
  { run, control }: RunState,
  { actor, draft, digest }: EventOf<"publication">,
): void {
  // Unlike the auditor, this has the text, so it can hold the check to the draft where no digest is given.
  const logged = run.entries.get(draft);
  const event = logged?.isOutline ? undefined : logged?.eventFor(UNREDACTED);
  const own = event?.type === "draft" ? digestOfDraft(event.text) : undefined;
  const objection = objectionToPublishing(run, { draft, digest: digest ?? own }, control.inForce?.policy);
  if (objection)
    throw new LedgerError(
      "unchecked-publication",
      `not logged: ${quote(actor)} tried to publish ${quote(draft)}, ${objection.why}`,
    );
}

function requireWaivable({ run, control }: RunState, { actor, flag }: EventOf<"flag.waived">): void {
  const policy = control.inForce?.policy;
  if (!policy || !isProvenPerson(policy, actor))
    throw new LedgerError("forbidden", `${ONLY_A_PERSON}; ${quote(actor)} is none`);
  if (!run.checks.hasRaised(flag))
    throw new LedgerError("not-found", `no logged check of run ${quote(run.id)} has raised ${quote(flag)}`);
}

export async function logGuarded(readOn: ReadOn, event: Guarded, writer: Writer): Promise<void> {
  const state = await readOn();
  const first = state.run.entries.get(event.id);
  // A retry was judged when it was first logged.
  if (first && sameContent(first, readable(event))) return;
  requireFreeId(state, event);
  requireSignature(state, event);
  if (event.type === "publication") requirePublishable(state, event);
  else requireWaivable(state, event);
  await writer.send([event]);
}
