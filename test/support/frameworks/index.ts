// One team of scripted agents on any of the three SDKs.
import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { auditLog } from "../../../services/auditor/audit-log.js";
import { readHistory } from "../../../services/engine/history.js";
import { withBackend } from "../../../services/runtime/open-backend.js";
import { providerProblems } from "../provider-rules.js";
import { Script } from "./script.js";

export { USAGE, uses } from "./script.js";

export const [SMALL, MEDIUM, LARGE] = ["haiku-4-5", "sonnet-4-6", "opus-4-7"].map(
  (it) => `anthropic/claude-${it}`,
);

/** A fresh run in the ledger that `store` holds. */
export function runIn(ledger, store, id = `run-${randomUUID()}`) {
  const audit = () => withBackend(store, "read", ({ log }) => auditLog(log, { run: id }));
  /** Every record of the run, repeats too. */
  const events = (type = undefined) =>
    withBackend(store, "read", async (backend) => {
      await ledger.flush();
      const found = [];
      await readHistory(backend, backend.log.partitionOf(id), [id], {
        onEvent: ({ event }) => found.push(event),
      });
      return found.filter((event) => event.type === (type ?? event.type));
    });
  return {
    id,
    options: { ledger, run: id, whenDown: "stop" },
    user: ledger.run(id).agent("user"),
    agent: (name) => ledger.run(id).agent(name),
    events,
    audit,
    async expectClean() {
      const ids = (await events()).map((event) => event.id);
      expect(ids).toEqual([...new Set(ids)]);
      expect(await audit()).toMatchObject({ complete: true, violations: [] });
    },
  };
}

/** The mocks accept any history, so each input is held to a provider's rules. Only an envelope must end with the user. */
export function expectValid({ sent }) {
  for (const input of sent) {
    const messages = input
      .filter(({ role }) => role !== "system")
      .map((it) => ({ ...it, content: it.content || "(none)" }));
    expect(providerProblems("openai", { messages: [...messages, { role: "user", content: "." }] })).toEqual(
      [],
    );
  }
}

/** Each `say` makes a new adapter, as a new process would. */
export function teamOn(framework, run, members, { stream = false, ...options } = {}) {
  const agents = Object.fromEntries(
    Object.entries(members).map(([name, { replies, ...rest }]) => [
      name,
      { model: MEDIUM, ...rest, script: new Script(name, replies) },
    ]),
  );
  const team = {
    ...Object.fromEntries(Object.entries(agents).map(([name, { script }]) => [name, script])),
    agents,
    history: [],
    async say(first, prompt) {
      const { history, text } = await framework.converse(
        { ...run.options, ...options },
        agents,
        first,
        team.history,
        prompt,
        stream,
      );
      team.history = history;
      for (const { script } of Object.values(agents)) expectValid(script);
      return text;
    },
  };
  return team;
}
