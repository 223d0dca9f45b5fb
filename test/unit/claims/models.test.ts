import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { checkDraft } from "../../../services/analysis/claims/check.js";
import { Evidence } from "../../../services/analysis/claims/evidence.js";
import { assessorOf } from "../../../services/analysis/claims/local-model.js";
import { assessorsFor } from "../../../services/runtime/assessors.js";

const FINDINGS = [{ id: "f1", claim: "The night shift repaired the boiler." }];
const SUBTLE = "The night shift neglected the boiler.";
const FAITHFUL = "The boiler was repaired by the night shift.";
const INVENTED = "Wages rose 9%.";
const check = (text, assessors) => checkWith(text, new Evidence(FINDINGS), assessors);

async function judgeSaying(content) {
  const prompts = [];
  const server = createServer(async (incoming, response) => {
    prompts.push((await json(incoming)).messages[0].content);
    response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const judge = { url: `http://127.0.0.1:${server.address().port}/v1`, model: "any" };
  return { prompts, assessors: await assessorsFor({ judge }) };
}

test("a judge or a model that approves of everything removes no flag", async () => {
  const { assessors, prompts } = await judgeSaying('{"verdict": "supported"}');
  const sure = assessorOf({ kind: "entailment", score: async () => ({ support: 1, contradiction: 0 }) });
  const draft = `${FAITHFUL} ${INVENTED}`;
  expect(await check(draft, [sure, ...assessors])).toEqual(checkDraft(draft, FINDINGS));
  expect(prompts).toEqual([
    expect.stringContaining(JSON.stringify({ evidence: FINDINGS[0].claim, sentence: FAITHFUL })),
  ]);
});

test.each([
  ['```json\n{"verdict": "signal-corruption", "why": "wrecked"}\n```', "signal-corruption", "wrecked"],
  ["Unsupported.", "unsupported", "objects"],
  ["I would rather write a poem.", "unsupported", "no verdict"],
])("the judge's answer %j asks for review", async (answer, code, words) => {
  expect(await check(FAITHFUL, (await judgeSaying(answer)).assessors)).toMatchObject({
    verdict: "review",
    sentences: [{ flags: [{ code, message: expect.stringContaining(words) }] }],
  });
});

test.each([
  ["entailment", { support: 0, contradiction: 0.1 }, "unsupported"],
  ["entailment", { support: 0.01, contradiction: 0.98 }, "signal-corruption"],
  ["similarity", { support: 0.1, contradiction: 0 }, "unsupported"],
])("an %s of %j asks for review", async (kind, scores, code) => {
  expect(await check(FAITHFUL, [assessorOf({ kind, score: async () => scores })])).toMatchObject({
    verdict: "review",
    sentences: [{ flags: [{ code }] }],
  });
});

function hasPeer() {
  try {
    return Boolean(createRequire(import.meta.url).resolve("@huggingface/transformers"));
  } catch {
    return false;
  }
}

test.skipIf(hasPeer())("without the optional package, the message says how to get it", async () => {
  await expect(assessorsFor({ model: "Xenova/all-MiniLM-L6-v2" })).rejects.toThrow(
    /npm install @huggingface/,
  );
});

const model = process.env.HANDOFF_TEST_MODEL;
test.skipIf(!model)("an entailment model (HANDOFF_TEST_MODEL) sees what the rules miss", async () => {
  const assessors = await assessorsFor({ model });
  expect((await check(SUBTLE, [])).verdict).toBe("pass");
  expect((await check(SUBTLE, assessors)).verdict).toBe("review");
  expect((await check(FAITHFUL, assessors)).verdict).toBe("pass");
});
