// Checks the folder of private keys against the policy in force.
import { statSync } from "node:fs";
import { forgeable } from "../../ledger/identity.js";
import type { Policy } from "../../ledger/policy.js";
import type { KeyFolder } from "../keys.js";
import type { Report } from "./report.js";
import type { Role } from "./roles.js";

const OTHERS_MAY_READ = 0o004;

export function checkKeys(
  report: Report,
  folder: KeyFolder,
  roles: readonly Role[],
  policy: Policy | undefined,
): void {
  const before = report.findings.length;
  const held = folder.list();
  for (const file of held.map(({ name }) => folder.fileOf(name))) {
    const mode = statSync(file, { throwIfNoEntry: false })?.mode ?? 0;
    if (process.platform !== "win32" && mode & OTHERS_MAY_READ)
      report.add("keys", "warning", `every user can read ${file}: give it mode 600`);
  }
  const sealing = policy?.ledger?.keys ?? [];
  if (roles.includes("projector") && sealing.length > 0 && !folder.among(sealing))
    report.add(
      "keys",
      "failure",
      `put a key that the policy lists in ledger.keys into ${folder.path}, or the projector only stands by`,
    );
  if (roles.includes("auditor") && !folder.heldCheckpointSigner())
    report.add(
      "keys",
      "warning",
      `the auditor will make a new checkpoint key in ${folder.path}: keep that folder across restarts`,
    );
  if (report.findings.length === before)
    report.add("keys", "ok", `private keys in ${folder.path}: ${held.length}`);
}

/** Kafka does not say who wrote a record. */
export function checkIdentity(report: Report, policy: Policy): void {
  const what = new Intl.ListFormat("en").format(forgeable(policy));
  if (what)
    report.add(
      "keys",
      "warning",
      `whoever can write to the topic can forge ${what}: see "handoff keys --help"`,
    );
}
