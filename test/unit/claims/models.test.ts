import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkIn } from "../../../services/analysis/claims/check-ledger.js";
import { assessorOf } from "../../../services/analysis/claims/local-model.js";
import { assessorsFor } from "../../../services/runtime/assessors.js";
import { scratch } from "../../support/cli.js";

const FINDINGS = [{ id: "f1", claim: "The night shift repaired the boiler." }];
const SUBTLE = "The night shift neglected the boiler.";
const FAITHFUL = "The boiler was repaired by the night shift.";
const INVENTED = "Wages rose 9%.";
const PARAPHRASE = "Overnight crews mended the faulty boiler.";
const check = (draft, assessors, findings = FINDINGS) =>
  checkIn({ findings, drafts: [], routed: [] }, { run: "r", draft, assessors });
const CALIBRATION = { slope: 4, least: -4, clears: 0.8 };
const scoring = (support, contradiction = 0, calibration = CALIBRATION) =>
  assessorOf({
    name: "nli",
    kind: "entailment",
    calibration,
    score: async () => ({ support, contradiction }),
  });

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

test("a judge or a model that approves of everything clears only a flag on missing words, and is named", async () => {
  const { assessors, prompts } = await judgeSaying('{"verdict": "supported"}');
  const findings = [
    ...FINDINGS,
    { id: "f2", claim: "Tea was linked to calm." },
    { id: "f3", claim: "Rents fell.", status: "disputed" },
  ];
  const precise = `${INVENTED} The night shift repaired 14 boilers. Tea causes calm. Rents fell. ${FAITHFUL}`;
  expect((await check(PARAPHRASE, [])).verdict).toBe("review");
  for (const [clearedBy, own] of Object.entries({ any: assessors, nli: [scoring(1)] })) {
    expect(await check(precise, own, findings)).toEqual(await check(precise, [], findings));
    expect(await check(PARAPHRASE, own)).toMatchObject({
      verdict: "pass",
      sentences: [{ findings: ["f1"], flags: [], clearedBy }],
    });
  }
  expect(prompts).toEqual(
    [FAITHFUL, PARAPHRASE].map((sentence) =>
      expect.stringContaining(JSON.stringify({ evidence: FINDINGS[0].claim, sentence })),
    ),
  );
});

test("nothing is cleared by a model that is unsure or was never calibrated, or over another's objection", async () => {
  const uncalibrated = assessorOf({
    name: "new",
    kind: "entailment",
    score: async () => ({ support: 1, contradiction: 0 }),
  });
  for (const assessors of [[scoring(0.7)], [uncalibrated], [scoring(1), scoring(0)]])
    expect(await check(PARAPHRASE, assessors)).toEqual(await check(PARAPHRASE, []));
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
  [0, 0.1, "unsupported"],
  [0.001, 0.995, "signal-corruption"],
])("a support of %f and a contradiction of %f ask for review", async (support, contradiction, code) => {
  expect(await check(FAITHFUL, [scoring(support, contradiction)])).toMatchObject({
    verdict: "review",
    sentences: [{ flags: [{ code }] }],
  });
});

test("the library does not install the optional package, and says how to get it", async (context) => {
  vi.stubEnv("XDG_CACHE_HOME", scratch());
  onTestFinished(() => vi.unstubAllEnvs());
  context.skip(existsSync("node_modules/@huggingface/transformers"));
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
