// The file of bearer tokens. Only their digests are kept, so a look-up's timing tells nothing about a token.
import { isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { type Access, ROLES } from "../client/http/access.js";
import { displayName, readText } from "../io/text-file.js";
import { LedgerError } from "../ledger/errors.js";
import { name } from "../ledger/fields.js";
import { sha256Hex } from "../ledger/format/canonical.js";
import { describeProblem, type Problem, problemsIn } from "../ledger/problems.js";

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
});
const tokensFile = z.strictObject({ tokens: z.array(entry).min(1) });

export interface Caller extends Access {
  /** What its limits are counted under. */
  key: string;
}

export class Tokens {
  private readonly callers = new Map<string, Caller>();

  /** No message repeats the file's text, which holds secrets. */
  static async read(file: string): Promise<Tokens> {
    const lineCounter = new LineCounter();
    const document = parseDocument(await readText(file), { lineCounter, prettyErrors: false });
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

    const tokens = new Tokens();
    for (const [index, { token, sha256, actors = [], roles }] of tokensFile.parse(value).tokens.entries()) {
      const path = ["tokens", index];
      const key = token === undefined ? sha256 : sha256Hex(token);
      if (key === undefined || (token && sha256))
        throw refuse({ path, message: 'needs either "token" or "sha256"' });
      if (tokens.callers.has(key)) throw refuse({ path, message: "repeats an earlier token" });
      if (actors.length === 0 && (roles.includes("produce") || roles.includes("receive")))
        throw refuse({ path, message: 'needs "actors" to produce or receive as' });
      tokens.callers.set(key, { key, actors, roles });
    }
    return tokens;
  }

  callerOf(authorization: string | undefined): Caller | undefined {
    const token = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    return token === undefined ? undefined : this.callers.get(sha256Hex(token));
  }
}
