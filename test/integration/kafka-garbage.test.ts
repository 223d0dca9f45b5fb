// Records that no library of ours would write.
import confluent from "@kafkajs/confluent-schema-registry";
import kafkajs from "kafkajs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { withBackend } from "../../services/runtime/open-backend.js";
import { ownSchemas } from "../../services/storage/kafka/avro-schemas.js";
import { handoff } from "../support/cli.js";
import {
  connected,
  eventually,
  freshLedger,
  kafkaClient,
  liveViolations,
  prefixOf,
  startService,
} from "../support/ledgers.js";

const where = freshLedger("kafka");
const topic = `${prefixOf(where)}.events`;
const registry = new confluent.SchemaRegistry({ host: where.registry });
const summarySchema = ownSchemas().find(({ type }) => type === "summary").schema;
const producer = (options = {}) =>
  kafkaClient(where).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...options });
const send = (messages, options = {}) =>
  connected(producer(), (it) => it.send({ topic, messages, ...options }));
const register = async (schema) =>
  (
    await registry.register(
      { type: "AVRO", schema: JSON.stringify(schema) },
      { subject: `${topic}-${schema.name}` },
    )
  ).id;
const summaryOf = (run, id) => ({ type: "summary", run, id, actor: "a", text: id });
let ledger;
let services;

beforeAll(async () => {
  services = await Promise.all([startService("projector", where), startService("auditor", where)]);
  ledger = await openLedger(where);
});
afterAll(() => ledger.close());

test("garbage is reported, and both services go on", async () => {
  const run = await ledger.startRun({ objective: "Go on", run: "garbage" });
  await ledger.flush();
  const list = await register({
    type: "record",
    name: "List",
    fields: [{ name: "all", type: { type: "array", items: "null" } }],
  });
  const frame = (id, ...bytes) => Buffer.from([0, id >> 24, id >> 16, id >> 8, id, ...bytes]);
  const { good, invalid, home } = await withBackend(where, "write", async ({ log }) => ({
    good: log.encode(summaryOf("garbage", "s")),
    invalid: log.encode({
      type: "finding",
      run: "garbage",
      id: "f",
      actor: "a",
      claim: "secret",
      provenance: "sure",
    }),
    home: log.partitionOf("garbage"),
  }));
  const cases = [
    [{ value: '{"type":"summary"}' }, "not Avro in Confluent framing"],
    [{ value: null }, "not Avro in Confluent framing"],
    [{ value: frame(7_654_321, 2, 65) }, "schema id 7654321 is unknown"],
    [{ value: frame(list, 0x80, 0x88, 0xde, 0xbe, 0x01) }, "claims more elements"],
    [{ value: good.subarray(0, -1) }, "ends early"],
    [{ value: invalid }, '"provenance" must be one of'],
    [{ value: good, key: "other" }, "its key is not its run"],
    [{ value: good, key: null }, "its key is not its run"],
    [{ value: good, partition: (home + 1) % 3 }, "murmur2"],
  ];
  await send(cases.map(([message]) => ({ key: "garbage", partition: home, ...message })));

  await run.agent("a").finding({ claim: "Still here", provenance: "inferred" });
  expect(await run.agent("a").handoff({ to: "b", shape: "pipeline" })).toMatchObject({
    findings: [{ seq: 2 }],
  });
  await eventually(() => liveViolations(where)).toHaveLength(cases.length);
  const violations = await liveViolations(where);
  expect(new Set(violations.map(({ code }) => code))).toEqual(new Set(["unreadable-event"]));
  for (const [, words] of cases) expect(violations.map(({ message }) => message).join("\n")).toContain(words);
  expect(JSON.parse((await handoff(["audit", "--json"], { where })).stdout).violations).toEqual(violations);
  await eventually(() => services[1].stderr).toContain('"code":"unreadable-event"');
  expect(services.map(({ stderr }) => stderr).join()).not.toMatch(/secret|Still here|restarting/);
});

test("a later release's field is delivered, and its type takes a seq", async () => {
  const run = await ledger.startRun({ objective: "Grow", run: "later" });
  await ledger.flush();
  const [, ...rest] = summarySchema.fields;
  const extra = { name: "mood", type: ["null", "string"], default: null };
  const grown = await register({ ...summarySchema, fields: [...summarySchema.fields, extra] });
  const novel = await register({
    ...summarySchema,
    name: "Poem",
    fields: [{ name: "type", type: "string", default: "poem" }, ...rest],
  });
  const values = [
    await registry.encode(novel, { ...summaryOf("later", "p"), type: "poem" }),
    await registry.encode(grown, { ...summaryOf("later", "s"), mood: "calm" }),
  ];
  await send(
    values.map((value) => ({ key: "later", value })),
    { compression: kafkajs.CompressionTypes.GZIP },
  );
  const envelope = await run.agent("a").handoff({ to: "a", shape: "continuation" });
  expect(envelope).toMatchObject({ conversation: [{ id: "s", mood: "calm", seq: 3 }], withheld: [] });
});

test("of interleaved transactions, only the committed one counts", async () => {
  const run = await ledger.startRun({ objective: "Commit", run: "tx" });
  await ledger.flush();
  const producers = ["a", "b", "c"].map((id) =>
    producer({ transactionalId: `${topic}-${id}`, retry: { retries: 15 } }),
  );
  await Promise.all(producers.map((it) => it.connect()));
  const transactions = await Promise.all(producers.map((it) => it.transaction()));
  await withBackend(where, "write", async ({ log }) => {
    const home = log.partitionOf("tx");
    const from = await log.end(home);
    for (const [index, turn] of [0, 1, 2, 1, 0, 2].entries()) {
      await transactions[turn].send({
        topic,
        messages: [{ key: "tx", value: log.encode(summaryOf("tx", `${turn}-${index}`)) }],
      });
    }
    await Promise.all([transactions[0].abort(), transactions[1].abort(), transactions[2].commit()]);
    await eventually(() => log.end(home)).toBe(from + 9);
    const offsets = [];
    for await (const { records } of log.read(home, from + 3, from + 9))
      offsets.push(...records.map((it) => it.offset));
    expect(offsets).toEqual([from + 5]);
  });
  await Promise.all(producers.map((it) => it.disconnect()));
  const envelope = await run.agent("a").handoff({ to: "a", shape: "continuation" });
  expect(envelope).toMatchObject({ conversation: [{ id: "2-5", seq: 3 }], withheld: [{ count: 1 }] });
});

test("the registry's own client reads what the library writes", async () => {
  const event = { ...summaryOf("r", "s"), audience: ["b"] };
  const bytes = await withBackend(where, "write", async ({ log }) => log.encode(event));
  expect({ ...(await registry.decode(bytes)) }).toMatchObject(event);
});
