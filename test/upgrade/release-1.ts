// Release 1's command and library, beside today's.
import { join } from "node:path";
import { inject } from "vitest";
import { handoff, startNode } from "../support/cli.js";

export const release1 = inject("release1");

export const oldHandoff = (args, options = {}) => handoff(args, { ...options, release: release1 });

/** Runs the body of a module in which `ledger` is open, through the library of the given release. */
export function program(release, where, body) {
  const source = `
    import { openLedger } from ${JSON.stringify(join(release, "dist/services/index.js"))};
    const ledger = await openLedger({ timeoutMs: 20000 });
    try { ${body} } finally { await ledger.close(); }`;
  return startNode(["--input-type=module", "--eval", source], { where });
}
