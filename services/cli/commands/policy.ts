import { Document, isCollection, visit } from "yaml";
import { defaultPolicy } from "../../io/bundled.js";
import { readPolicyFile } from "../../io/policy-input.js";
import { type Adoption, adoptionOf } from "../../ledger/control.js";
import { hasCode, LedgerError } from "../../ledger/errors.js";
import { digestOf } from "../../ledger/format/canonical.js";
import { formatOf } from "../../ledger/format/versions.js";
import { UPGRADE_HINT } from "../../ledger/later-fields.js";
import type { Policy } from "../../ledger/policy.js";
import { KeyFolder } from "../../runtime/keys.js";
import { withBackend } from "../../runtime/open-backend.js";
import { applyPolicy, currentPolicy, presumedFormat } from "../../runtime/policy-admin.js";
import type { LedgerSettings } from "../../runtime/settings.js";
import { plural, print, Refused, warn } from "../output.js";

function refusal(error: unknown): never {
  throw hasCode(error, "invalid-policy") ? new Refused(error.message) : error;
}

/** One model or rule to a line. */
function asYaml(policy: Policy, comment: string): string {
  const document = new Document(policy);
  document.commentBefore = comment;
  visit(document, (_key, node, path) => {
    if (isCollection(node) && path.length > 3) node.flow = true;
  });
  return document.toString({ lineWidth: 0 }).trimEnd();
}

async function policyInForce(options: LedgerSettings): Promise<Adoption> {
  try {
    const { adopted, behind, lowestFormat } = await withBackend(options, "read", currentPolicy);
    const cure = lowestFormat < formatOf(adopted.policy) ? UPGRADE_HINT : "apply this one";
    if (behind.length > 0) warn(`partitions ${behind.join(", ")} hold another policy; ${cure} again`);
    return adopted;
  } catch (error) {
    if (!hasCode(error, "not-found")) throw error;
    warn("there is no ledger yet; this is the policy that a new one adopts");
    return adoptionOf(defaultPolicy(), 1, "ledger");
  }
}

export async function show(options: LedgerSettings & { json?: boolean }): Promise<void> {
  const { epoch, digest, by, policy } = await policyInForce(options);
  await print(
    options.json
      ? JSON.stringify({ epoch, digest, by, policy }, null, 2)
      : asYaml(policy, ` epoch ${epoch}, ${digest}`),
  );
}

/** A file can be checked with no ledger, so one that is out of reach is no failure. */
async function formatOfLedger(options: LedgerSettings): Promise<number | undefined> {
  try {
    return await withBackend(options, "read", async (backend) => presumedFormat(backend));
  } catch (error) {
    if (!(error instanceof LedgerError) || error.code === "halted") throw error;
    if (error.code !== "not-found") warn(`checking the file as if there were no ledger: ${error.message}`);
    return undefined;
  }
}

export async function check(options: LedgerSettings, file: string): Promise<void> {
  const policy = await readPolicyFile(file)
    .then(async (policyFile) => policyFile({ ledgerFormat: await formatOfLedger(options) }))
    .catch(refusal);
  await print(`The policy is valid: ${plural(policy.rules.length, "rule")}, ${digestOf(policy)}.`);
}

function warnOfKeys({ admins = [], principals, ledger }: Policy, keys: KeyFolder): void {
  if (admins.length === 0 && (ledger || principals.some((principal) => principal.keys))) {
    warn("the policy lists keys but no admins, so any writer can apply one without them");
  } else if (admins.length > 0 && !keys.among(admins.flatMap((admin) => admin.keys))) {
    warn(`${keys.path} has none of the admins' keys, and the next policy needs one`);
  }
}

async function applyFile(
  options: LedgerSettings & { by: string },
  file: string,
  keys: KeyFolder,
): ReturnType<typeof applyPolicy> {
  const policyFile = await readPolicyFile(file);
  // A file that is wrong for any ledger must not create one.
  policyFile();
  const next = (inForce: Policy): Policy => policyFile({ ledgerFormat: formatOf(inForce) });
  return withBackend(options, "write", (backend) => applyPolicy(backend, { next, by: options.by, keys }));
}

export async function apply(options: LedgerSettings & { by: string }, file: string): Promise<void> {
  const keys = new KeyFolder(options);
  const { adopted, changed } = await applyFile(options, file, keys).catch(refusal);
  if (changed) warnOfKeys(adopted.policy, keys);
  await print(`${changed ? "Applied" : "Already in force"} as epoch ${adopted.epoch}: ${adopted.digest}.`);
}
