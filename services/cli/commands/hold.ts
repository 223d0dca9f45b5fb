import { type ListedHold, listHolds, placeHold, releaseHolds } from "../../archiver/holds.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import { requirePrincipal, withExisting } from "../../runtime/custody.js";
import { KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { asRefusal, choiceIn, type OrderOptions, requireChoice, requireReason } from "../choice.js";
import { plural, print, printable, warn } from "../output.js";

function describe({ id, run, label, by, why, since, runs, missing }: ListedHold): string {
  const subject =
    label === undefined
      ? `run ${run ? quote(run) : "(gone)"}`
      : `label ${label ? quote(label) : "(no run has it yet)"}, ${plural(runs, "run")}`;
  const gap = missing
    ? `\n  It is missing in partitions ${missing.join(", ")}: repeat the "hold add" or "hold release" that was interrupted.`
    : "";
  return `${id}  ${subject}\n  by ${quote(by)} since ${since}: ${quote(why)}${gap}`;
}

export async function add(options: OrderOptions): Promise<void> {
  const choice = requireChoice(options);
  // A label that no run has yet may be held, so nothing else would catch this slip.
  if (/^\s|\s=|=\s|\s$/.test(options.label ?? ""))
    warn("--label has a space before or after its name or value, and must match exactly");
  const keys = new KeyFolder(options);
  await withExisting(options, async (backend) => {
    await requirePrincipal(backend, keys, options.by, "a hold");
    const { id, repeated } = await placeHold(backend, choice, { ...options, keys });
    const hold = (await listHolds(backend, choice)).find((it) => it.id === id);
    if (hold?.runs === 0) warn("no run has that label yet");
    await print(
      options.json
        ? JSON.stringify({ ...hold, repeated })
        : printable(`${repeated ? "Already held:" : "Placed the hold"} ${hold ? describe(hold) : id}`),
    );
  }).catch(asRefusal);
}

export async function release(
  options: Omit<OrderOptions, "why"> & { why?: string; id?: string },
): Promise<void> {
  const { id, by, why = "It was released." } = options;
  const choice = choiceIn(options);
  if (!choice && id === undefined) throw new LedgerError("invalid-input", "give --run, --label or --id");
  requireReason(why);
  const keys = new KeyFolder(options);
  await withExisting(options, async (backend) => {
    await requirePrincipal(backend, keys, by, "a hold");
    const released = await releaseHolds(backend, choice, id, { by, why, keys });
    if (released.length === 0)
      throw new LedgerError("not-found", 'there is no such hold; see "handoff hold list"');
    await print(
      options.json
        ? JSON.stringify({ released })
        : `Released ${plural(released.length, "hold")}: ${released.join(", ")}.`,
    );
  }).catch(asRefusal);
}

export async function list(options: Omit<OrderOptions, "why" | "by">): Promise<void> {
  const holds = await withBackend(options, "read", (backend) => listHolds(backend, choiceIn(options)));
  if (holds.length === 0 && !options.json) return print("No hold is in force.");
  for (const hold of holds) await print(options.json ? JSON.stringify(hold) : printable(describe(hold)));
}
