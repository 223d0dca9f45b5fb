// The console writes only as a person whom the token covers. `guard.ts` keeps other sites out.
import { z } from "zod";
import { type Access, hasRole, requireActor, requireRole, speaksFor } from "../../client/http/access.js";
import type { Person } from "../../console/answers.js";
import { PolicyWatch } from "../../engine/policy-watch.js";
import { keysOf } from "../../ledger/control.js";
import { LedgerError } from "../../ledger/errors.js";
import { name, text } from "../../ledger/fields.js";
import { quote } from "../../ledger/names.js";
import { isPerson, isPrincipal, type Policy, personsOf } from "../../ledger/policy.js";
import type { Backend } from "../../storage/backend.js";
import { type Call, type Route, route } from "../route.js";
import { CONSOLE_API } from "./guard.js";

export const reason = text.refine((why) => why.trim() !== "", "must give a reason");

async function policyIn(backend: Backend): Promise<Policy> {
  const watch = new PolicyWatch(backend, 0);
  await watch.refresh(true);
  if (!watch.policy) throw new LedgerError("unavailable", "the ledger has no policy yet");
  return watch.policy;
}

/** As whom the caller may write. A token may name one member of a pool of people. */
export async function personsFor(backend: Backend, caller: Access): Promise<{ persons: Person[] }> {
  if (!hasRole(caller, "produce")) return { persons: [] };
  const policy = await policyIn(backend);
  const known = new Set([...personsOf(policy).map(({ id }) => id), ...caller.actors]);
  const persons = [...known]
    .filter((actor) => isPerson(policy, actor) && speaksFor(caller, actor))
    .map((actor) => ({
      actor,
      isPrincipal: isPrincipal(policy, actor),
      mustSign: keysOf(policy, actor).length > 0,
    }));
  return { persons };
}

type Body<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields>> & { actor: string };

/** The body has `actor` beside `fields`. It is for `act` to keep to the token's runs. */
export function writing<Fields extends z.ZodRawShape>(
  topic: string,
  fields: Fields,
  act: (call: Call, body: Body<Fields>) => Promise<unknown>,
): Route {
  return route({
    id: topic,
    method: "POST",
    path: `${CONSOLE_API}${topic}`,
    summary: topic,
    roles: ["audit"],
    keepsToRuns: true,
    body: z.strictObject({ ...fields, actor: name }),
    async handle(call) {
      const body = call.body as Body<Fields>;
      requireRole(call.caller, ["produce"]);
      requireActor(call.caller, body.actor);
      if (!isPerson(await policyIn(call.connection.backend), body.actor))
        throw new LedgerError(
          "forbidden",
          `the console writes as a person, and ${quote(body.actor)} is none`,
        );
      return act(call as Call, body);
    },
  });
}
