import { readAllJsonRecords } from "../../io/event-file.js";
import { defaultPolicyFor, readPolicyFile } from "../../io/policy-input.js";
import { displayName } from "../../io/text-file.js";
import type { Projection } from "../../projector/project-file.js";
import { projectFile } from "../../projector/project-file.js";
import { EXIT, listProblems, plural, print, warn } from "../output.js";

/** Warns of the lines that have no effect, and sets the exit status. */
export async function projectWithWarnings(file: string, policyFile?: string): Promise<Projection> {
  const policy = policyFile === undefined ? undefined : (await readPolicyFile(policyFile))();
  const lines = await readAllJsonRecords(file);
  const projection = projectFile(lines, defaultPolicyFor(lines), policy);
  if (projection.passedOver > 0)
    warn(`passed over ${plural(projection.passedOver, "derived event")}, since the policy has format 1`);
  if (projection.problems.length > 0) {
    warn(
      listProblems(
        projection.problems.map(({ line, message }) => `${displayName(file)}:${line}: ${message}`),
      ),
    );
    process.exitCode = EXIT.found;
  }
  return projection;
}

export async function project(options: { policy?: string }, file: string): Promise<void> {
  for (const line of (await projectWithWarnings(file, options.policy)).lines()) await print(line);
}
