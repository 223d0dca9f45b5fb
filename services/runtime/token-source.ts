// Bearer tokens for Kafka and the registry: from a function, a file, a command or an OAuth token endpoint.
import { exec } from "node:child_process";
import { promisify } from "node:util";
import { readText } from "../io/text-file.js";
import { LedgerError } from "../ledger/errors.js";
import type { TokenSource } from "../storage/kafka/settings.js";

/** A function, `file:PATH`, `command:LINE`, or `https://client:secret@host/path[?scope=…]`. */
export type TokenSetting = string | (() => string | Promise<string>);

const TIMEOUT_MS = 10_000;
/** A process opens several connections at once, and they can share a token whose lifetime is unknown. */
const BRIEFLY_MS = 5000;
/** A token can be revoked long before it expires. */
const LONGEST_MS = 300_000;

/** Makes an error that names the setting. Nothing that a source printed or threw is repeated, as it may be secret. */
type Complain = (problem: string) => LedgerError;
type Issuer = () => Promise<{ token: unknown; keepMs?: number }>;

/** A source that fails now may work in a moment, so services outlast it as they do an outage. */
const passing = ({ message }: LedgerError, cause?: unknown): LedgerError =>
  new LedgerError("unavailable", message, { cause });

function fromCommand(line: string, complain: Complain): Issuer {
  return async () => {
    const { stdout } = await promisify(exec)(line, { timeout: TIMEOUT_MS }).catch(
      ({ killed, code, signal }) => {
        throw passing(
          complain(`names a command that ${killed ? "took too long" : `ended with ${code ?? signal}`}`),
        );
      },
    );
    return { token: stdout };
  };
}

/** The client credentials grant. The URL's query holds the rest of the request, such as its scope. */
function fromEndpoint(url: URL, complain: Complain): Issuer {
  const tokenEndpoint = url.origin + url.pathname;
  let login: { clientId: string; clientSecret: string };
  try {
    login = { clientId: decodeURIComponent(url.username), clientSecret: decodeURIComponent(url.password) };
  } catch {
    throw complain("has a client or secret that is not percent-encoded");
  }
  return async () => {
    const { OAuth2Client, OAuth2HttpError } = await import("@badgateway/oauth2-client");
    const client = new OAuth2Client({
      ...login,
      tokenEndpoint,
      fetch: (to, init) => fetch(to, { ...init, redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) }),
    });
    try {
      const grant = { ...Object.fromEntries(url.searchParams), grant_type: "client_credentials" as const };
      const reply = await client.request("tokenEndpoint", grant);
      return {
        token: reply?.access_token,
        keepMs: Math.min(LONGEST_MS, (Number(reply?.expires_in) * 1000) / 2),
      };
    } catch (error) {
      if (!(error instanceof OAuth2HttpError))
        throw passing(complain(`cannot reach ${tokenEndpoint}`), error);
      const { httpCode, oauth2Code } = error;
      const refusal = complain(`got ${httpCode} ${oauth2Code ?? "and no token"} from ${tokenEndpoint}`);
      throw httpCode === 429 || httpCode >= 500 ? passing(refusal) : refusal;
    }
  };
}

function issuerOf(given: TokenSetting, complain: Complain): Issuer {
  const from = (read: () => string | Promise<string>, problem: string) => async () => {
    try {
      return { token: await read() };
    } catch (error) {
      throw passing(complain(problem), error);
    }
  };
  if (typeof given === "function") return from(given, "is a function that threw");
  const [, kind, rest = ""] = /^(file|command):(.+)$/s.exec(given) ?? [];
  if (kind === "file") return from(() => readText(rest), `names a file that cannot be read: ${rest}`);
  if (kind === "command") return fromCommand(rest, complain);
  if (/^https?:\/\//.test(given) && URL.canParse(given) && new URL(given).password)
    return fromEndpoint(new URL(given), complain);
  throw complain("must be file:PATH, command:LINE or https://client:secret@host/path");
}

export function tokenSource(given: TokenSetting, complain: Complain): TokenSource {
  const issue = issuerOf(given, complain);
  let current: Promise<string> | undefined;
  let keepUntil = 0;
  const renew = async (): Promise<string> => {
    keepUntil = Infinity;
    try {
      const { token, keepMs } = await issue();
      const text = typeof token === "string" ? token.trim() : "";
      if (!/^[!-~]+$/.test(text))
        throw passing(complain("must give one token, in printable ASCII without spaces"));
      keepUntil = Date.now() + (keepMs || BRIEFLY_MS);
      return text;
    } catch (error) {
      keepUntil = 0;
      throw error;
    }
  };
  return () => {
    if (!current || Date.now() >= keepUntil) current = renew();
    return current;
  };
}
