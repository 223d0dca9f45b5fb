// What format 1 stored. These files are never regenerated: every later release must open them as they are.
import { createPrivateKey } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import kafkajs from "kafkajs";
import { expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { signEvent, signerFor } from "../../services/ledger/format/signature.js";
import { readEvent } from "../../services/ledger/reading.js";
import { resolveTarget } from "../../services/runtime/settings.js";
import { createTopics } from "../../services/storage/kafka/topics.js";
import { handoff, root, scratch } from "../support/cli.js";
import { connected, freshLedger, kafkaClient, prefixOf, startService } from "../support/ledgers.js";
import { parseLines } from "../support/scenarios.js";

const golden = (name) => readFileSync(`${root}test/golden/${name}`);
const vectors = JSON.parse(golden("vectors.json"));
const withoutTimes = (value) =>
  JSON.parse(JSON.stringify(value, (key, it) => (key === "loggedAt" ? undefined : it)));

const restore = {
  async embedded() {
    const ledger = scratch();
    writeFileSync(`${ledger}/ledger.db`, gunzipSync(golden("ledger.db.gz")));
    return { ledger };
  },
  async kafka() {
    const where = freshLedger("kafka", { partitions: 1 });
    await createTopics(resolveTarget(where).kafka, ["schemas", "events"]);
    const producer = kafkaClient(where).producer({
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    await connected(producer, async () => {
      for (const { topic, key, value } of parseLines(gunzipSync(golden("topics.jsonl.gz")).toString())) {
        await producer.send({
          topic: `${prefixOf(where)}.${topic}`,
          messages: [{ key, value: Buffer.from(value, "base64") }],
        });
      }
    });
    await startService("projector", where);
    return where;
  },
};

test.each(Object.keys(restore))("the %s ledger of format 1 opens whole, and takes more", async (kind) => {
  const where = await restore[kind]();
  const replayed = (await handoff(["replay"], { where })).lines();
  expect(withoutTimes(replayed.slice(1))).toEqual(
    withoutTimes(parseLines(`${golden("replay.jsonl")}`).slice(1)),
  );
  const envelope = JSON.parse((await handoff(["envelope", "golden", "down"], { where })).stdout);
  expect(withoutTimes(envelope)).toMatchObject(withoutTimes(vectors.envelope));

  const ledger = await openLedger(where);
  const run = await ledger.startRun({ objective: "More" });
  expect(await run.agent("a").handoff({ to: "b", shape: "pipeline" })).toMatchObject({ objective: "More" });
  await ledger.close();
  const { violations } = JSON.parse((await handoff(["audit", "--json"], { where })).stdout);
  expect(violations).toMatchObject([{ event: "pay-again", code: "text-as-authority" }]);
});

test("its replay audits alike", async () => {
  const report = JSON.parse((await handoff(["audit", `${root}test/golden/replay.jsonl`, "--json"])).stdout);
  expect(report).toMatchObject({ complete: true, violations: [{ event: "pay-again" }] });
});

test.each(vectors.events)("the hash and signature of $event.id", ({ event, outline, hash, signature }) => {
  const key = Buffer.from(`302e020100300506032b657004220420${vectors.key.seedHex}`, "hex");
  const signer = signerFor(vectors.key.name, createPrivateKey({ key, format: "der", type: "pkcs8" }));
  expect(readEvent(event, "writer")).toMatchObject({ outline, hash });
  expect(signer.verifierKey).toBe(vectors.key.verifierKey);
  expect(signEvent(signer, { ledger: vectors.ledger, hash })).toBe(signature);
});
