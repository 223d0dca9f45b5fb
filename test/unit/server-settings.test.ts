import { chmodSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { checkKeys } from "../../services/runtime/doctor/keys.js";
import { Report } from "../../services/runtime/doctor/report.js";
import { KeyFolder } from "../../services/runtime/keys.js";
import { resolveTarget } from "../../services/runtime/settings.js";
import { risksOf } from "../../services/storage/kafka/topic-settings.js";
import { fileWith, handoff, scratch } from "../support/cli.js";

const resolved = (more) =>
  resolveTarget({ ledger: "kafkas://[::1],broker:1", registry: "http://registry", ...more });
const tokenFrom = (kafkaToken) => resolved({ kafkaToken }).kafka.sasl.token;

test("an authority for one server leaves the other with the public ones", () => {
  const { kafka, redis } = resolved({ redis: "rediss://cache", kafkaCa: fileWith("private") });
  expect([kafka.brokers, `${kafka.tls.ca}`, redis.tls.ca]).toEqual([
    ["[::1]:9092", "broker:1"],
    "private",
    undefined,
  ]);
});

test("a sentinel's URL holds two logins", () => {
  expect(resolved({ redis: "redis+sentinel://u:p%40@a,b:1/main/2?sentinel=:q%3F" }).redis).toMatchObject({
    nodes: [
      { host: "a", port: 26379 },
      { host: "b", port: 1 },
    ],
    sentinel: { name: "main", sentinelUsername: undefined, sentinelPassword: "q?" },
    db: 2,
    password: "p@",
  });
});

test.each([
  [{ redis: "redis+sentinel://:s3cret@a,b" }, /--redis .*\/master/],
  [{ kafkaSasl: "oauthbearer" }, /--kafka-token .* is needed/],
  [{ kafkaToken: "s3cret" }, /--kafka-token .* must be file:PATH/],
  [{ kafkaToken: "file:t", kafkaSasl: "plain:u:s3cret" }, /another mechanism/],
  [{ kafkaToken: "file:t", kafkaSasl: "oauthbearer:s3cret" }, /name=value/],
  [{ registryToken: "file:t", registry: "https://u:s3cret@registry" }, /cannot go with a user/],
  [{ registryCert: import.meta.filename }, /--registry-key .* is needed too/],
])("%j is refused without being repeated", (settings, words) => {
  expect(() => resolved(settings)).toThrow(words);
  expect(() => resolved(settings)).toThrow(/^(?!.*s3cret)/);
});

test("a token file is read again once its token has served", async () => {
  const file = fileWith("first\n");
  const token = tokenFrom(`file:${file}`);
  await token();
  writeFileSync(file, "second");
  expect(await token()).toBe("first");
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 6000);
  expect(await token().finally(() => clock.mockRestore())).toBe("second");
});

test.each([
  ["command:echo s3cret; echo s3cret >&2; exit 3", /ended with 3$/],
  ["command:echo two s3cret words", /must give one token/],
  [() => Promise.reject(new Error("s3cret")), /is a function that threw$/],
])(
  "a source that fails may be tried again, and its output stays out of the error: %s",
  async (source, words) => {
    const { retryable, message } = await tokenFrom(source)().catch((error) => error);
    expect([retryable, message]).toEqual([true, expect.stringMatching(words)]);
    expect(message).not.toContain("s3cret");
  },
);

test.each([
  [3, 3, "1", /min.insync.replicas=1/],
  [3, 2, "1", /replication factor of 2/],
  [3, 3, "2", /^$/],
  [3, 3, undefined, /^$/],
  [1, 1, "1", /^$/],
])("%i brokers, %i replicas and min.insync.replicas=%s", (brokers, replicas, inSync, risk) => {
  expect(risksOf(new Map([["min.insync.replicas", inSync]]), { brokers, replicas }).join()).toMatch(risk);
});

test("the doctor finds a key that anyone can read, and a projector without the listed one", () => {
  const [folder, report] = [new KeyFolder({ keys: scratch() }), new Report()];
  folder.create("old");
  chmodSync(folder.fileOf("old"), 0o644);
  const { verifierKey } = new KeyFolder({ keys: scratch() }).create("new");
  checkKeys(report, folder, ["projector"], { ledger: { keys: [verifierKey] } });
  expect(report.findings).toMatchObject([
    { status: "warning", message: expect.stringContaining("old.key") },
    { status: "failure", message: expect.stringContaining("ledger.keys") },
  ]);
});

test("the doctor exits with 1 where there is no ledger", async () => {
  const { status, stdout } = await handoff(["doctor", "--json", "--role", "agent"], { cwd: scratch() });
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { failures: 1, findings: [{ check: "ledger" }, { check: "keys" }] },
  ]);
});
