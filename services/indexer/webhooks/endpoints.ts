// The file that says where alerts go.
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { displayName, readText } from "../../io/text-file.js";
import { sha256Hex } from "../../ledger/format/canonical.js";
import { problemsIn } from "../../ledger/problems.js";
import { parseYamlFile } from "../../ledger/yaml-file.js";
import { ALERT_TYPES } from "../rows.js";

/** Standard Webhooks asks for 24 to 64 bytes. */
const SECRET = /^(whsec_)?(?=.{32,88}$)(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const SECRET_FORM = 'must be "whsec_" and 24 to 64 random bytes in base64, as from "openssl rand -base64 32"';

const secret = z.string().regex(SECRET, SECRET_FORM);

const entry = z.strictObject({
  url: z.string().refine((url) => {
    const { protocol, username, password } = URL.canParse(url) ? new URL(url) : ({} as Partial<URL>);
    return (protocol === "https:" || protocol === "http:") && !username && !password;
  }, "must be an http(s):// URL with no user or password"),
  secret: z.union([secret, z.array(secret).min(1)]).optional(),
  secretFrom: z.string().min(1).optional(),
  events: z.array(z.enum(ALERT_TYPES)).min(1).optional(),
});
const webhooksFile = z.strictObject({ webhooks: z.array(entry).min(1) });

export interface Endpoint {
  /** A URL may hold a secret, so the index and the log have only this and its host. */
  id: string;
  host: string;
  url: string;
  /** More than one while a secret is being replaced. */
  signers: Webhook[];
  events: readonly string[];
}

export async function readEndpoints(file: string): Promise<Endpoint[]> {
  const { value, refusal } = parseYamlFile(await readText(file), displayName(file), "invalid-setting");
  const problems = problemsIn(webhooksFile, value ?? {}, "refuse");
  if (problems.length > 0) throw refusal(problems);
  const { webhooks } = webhooksFile.parse(value);
  return webhooks.map(({ url, secret: given, secretFrom, events = ALERT_TYPES }, index) => {
    const refuse = (message: string, ...field: string[]) =>
      refusal([{ path: ["webhooks", index, ...field], message }]);
    if (webhooks.findIndex((it) => it.url === url) < index) throw refuse("repeats an earlier one", "url");
    if (!given === !secretFrom) throw refuse('needs either "secret" or "secretFrom"');
    const secrets = given ? [given].flat() : (process.env[secretFrom ?? ""] ?? "").trim().split(/\s+/);
    if (!secrets.every((it) => SECRET.test(it)))
      throw refuse(`names a variable that ${SECRET_FORM}`, "secretFrom");
    const signers = secrets.map((it) => new Webhook(it));
    return { id: sha256Hex(url).slice(0, 16), host: new URL(url).host, url, signers, events };
  });
}
