import { defaultPolicy } from "../../io/bundled.js";
import { readAllJsonRecords } from "../../io/event-file.js";
import { displayName } from "../../io/text-file.js";
import type { Projection } from "../../projector/project-file.js";
import { projectFile } from "../../projector/project-file.js";
import { EXIT, listProblems, print, warn } from "../output.js";
import { readPolicy } from "../policy-input.js";

/** Warns of the lines that have no effect, and sets the exit status. */
export async function projectWithWarnings(file: string, policyFile?: string): Promise<Projection> {
  const policy = policyFile === undefined ? undefined : await readPolicy(policyFile);
  const projection = projectFile(await readAllJsonRecords(file), defaultPolicy(), policy);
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
