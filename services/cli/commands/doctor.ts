import { examine } from "../../runtime/doctor/examine.js";
import type { Status } from "../../runtime/doctor/report.js";
import { ROLES, type Role } from "../../runtime/doctor/roles.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { EXIT, plural, print, printable } from "../output.js";

export async function doctor(options: LedgerSettings & { role?: Role; json?: boolean }): Promise<void> {
  const findings = await examine(options, options.role ? [options.role] : ROLES);
  const count = (status: Status): number => findings.filter((it) => it.status === status).length;
  const [failures, warnings] = [count("failure"), count("warning")];
  if (failures > 0) process.exitCode = EXIT.found;
  if (options.json) return print(JSON.stringify({ failures, warnings, findings }));
  for (const { check, status, message } of findings)
    await print(printable(`${status.padEnd(7)}  ${check.padEnd(11)}  ${message}`));
  await print(`${plural(failures, "failure")}, ${plural(warnings, "warning")}.`);
}
