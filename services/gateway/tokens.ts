// The file of bearer tokens. Only their digests are kept, so a look-up's timing tells nothing about a token.
import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { type Access, ROLES, type Role } from "../client/http/access.js";
import { displayName, readText } from "../io/text-file.js";
import { pause } from "../io/waiting.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { name } from "../ledger/fields.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import { describeProblem, type Problem, problemsIn } from "../ledger/problems.js";
import type { Logger } from "../storage/logger.js";

const entry = z.strictObject({
  token: z
    .string()
    .regex(/^[\w.~+/-]{16,}=*$/, "must be 16 or more letters, digits or -._~+/")
    .optional(),
  sha256: z
    .string()
    .regex(/^[0-9a-f]{64}$/, "must be 64 lower-case hex digits")
    .optional(),
  actors: z.array(name).optional(),
  roles: z.array(z.enum(ROLES)).min(1),
  runs: z
    .array(name.refine((prefix) => !prefix.includes("*"), 'is a prefix of names, and takes no "*"'))
    .min(1)
    .optional(),
});
const tokensFile = z.strictObject({ tokens: z.array(entry) });

const POLL_MS = 250;

export interface Caller extends Access {
  /** What its limits are counted under. */
  key: string;
}

/** No message repeats the file's text, which holds secrets. */
function callersIn(source: string, file: string): Map<string, Caller> {
  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false });
  const fail = (offset: number, message: string): LedgerError =>
    new LedgerError(
      "invalid-setting",
      `${displayName(file)}:${lineCounter.linePos(offset).line}: ${message}`,
    );
  const refuse = (problem: Problem): LedgerError => {
    const nodes = problem.path.map((_, end) => document.getIn(problem.path.slice(0, end + 1), true));
    return fail(nodes.findLast(isNode)?.range?.[0] ?? 0, describeProblem(problem));
  };
  const unquoted = 'this is not YAML: a "*" needs quotes';
  const [syntax] = document.errors;
  if (syntax?.code === "BAD_ALIAS") throw fail(syntax.pos[0], unquoted);
  if (syntax)
    throw fail(syntax.pos[0], `this is not YAML: ${syntax.code.toLowerCase().replaceAll("_", " ")}`);
  let value: unknown;
  try {
    value = document.toJS();
  } catch {
    throw fail(0, unquoted);
  }
  const [problem] = problemsIn(tokensFile, value, "refuse");
  if (problem)
    throw problem.path.length > 0 ? refuse(problem) : fail(0, 'it must hold a list named "tokens"');

  const callers = new Map<string, Caller>();
  for (const [index, { token, sha256, actors = [], roles: given, runs }] of tokensFile
    .parse(value)
    .tokens.entries()) {
    const path = ["tokens", index];
    const key = token === undefined ? sha256 : sha256Hex(token);
    if (key === undefined || (token && sha256))
      throw refuse({ path, message: 'needs either "token" or "sha256"' });
    if (callers.has(key)) throw refuse({ path, message: "repeats an earlier token" });
    if (given.includes("agent") && given.includes("admin"))
      throw refuse({ path, message: 'has "agent" with "admin", which could grant' });
    // Said in full, since a library of release 1 knows no role "agent".
    const roles = given.includes("agent") ? [...new Set<Role>([...given, "produce", "receive"])] : given;
    if (actors.length === 0 && (roles.includes("produce") || roles.includes("receive")))
      throw refuse({ path, message: 'needs "actors" to produce or receive as' });
    callers.set(key, { key, actors, roles, runs });
  }
  return callers;
}

export class Tokens {
  private constructor(
    private readonly file: string,
    private callers: Map<string, Caller>,
  ) {}

  static async read(file: string): Promise<Tokens> {
    const callers = callersIn(await readText(file), file);
    if (callers.size > 0) return new Tokens(file, callers);
    throw new LedgerError("invalid-setting", `${displayName(file)}:1: field "tokens" must not be empty`);
  }

  /**
   * Takes each new content of the file until `signal` aborts, and tells `onChange` the keys that lost or changed their
   * rights. It reads the file rather than watch it, since editors and Kubernetes replace it through links.
   */
  async follow(logger: Logger, signal: AbortSignal, onChange: (keys: string[]) => void): Promise<void> {
    // A pipe can be read only once.
    if (!(await stat(this.file).catch(() => undefined))?.isFile()) return;
    let [seen, taken]: (string | undefined)[] = [];
    for (; !signal.aborted; await pause(POLL_MS, signal, { keepAlive: false })) {
      const source = await readText(this.file).catch((error: Error) => error);
      const mark = sha256Hex(String(source));
      // Half a file may be valid and lack a token's `runs`, so a content counts only once it has stayed.
      const isDue = mark === seen && mark !== taken;
      seen = mark;
      if (!isDue) continue;
      taken = mark;
      try {
        if (source instanceof Error) throw source;
        const before = this.callers;
        this.callers = callersIn(source, this.file);
        if (isDeepStrictEqual(before, this.callers)) continue;
        logger.info({ tokens: this.callers.size }, "reloaded the tokens");
        onChange(
          [...before.keys()].filter((key) => !isDeepStrictEqual(before.get(key), this.callers.get(key))),
        );
      } catch (error) {
        logger.error({ cause: messageOf(error) }, "cannot reload the tokens; the earlier ones stand");
      }
    }
  }

  callerOf(authorization: string | undefined): Caller | undefined {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    return token === undefined ? undefined : this.callers.get(sha256Hex(token));
  }
}
