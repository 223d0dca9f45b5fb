import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { coldRead } from "../../services/analysis/cold-read.js";
import { chatModel } from "../../services/runtime/chat-model.js";
import { fileWith, handoff } from "../support/cli.js";
import { envelopeOf, request, says } from "../support/envelopes.js";

const events = [
  { type: "run.started", objective: "Make product search answer in under 200 ms" },
  { type: "constraint", id: "services", text: "No new services." },
  { type: "constraint", id: "main", text: "Never push to main." },
  { type: "artifact", uri: "repo://plan" },
  says("WITHHELD musing"),
  request({ nextAction: "Propose an index" }),
];
const completion = (content) => [200, JSON.stringify({ choices: [{ message: { content } }] })];

async function scripted(...replies) {
  const seen = [];
  const server = createServer(async (incoming, response) => {
    seen.push({ url: incoming.url, key: incoming.headers.authorization, body: await json(incoming) });
    const [status, body, headers] = replies.shift();
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { seen, address: `http://127.0.0.1:${server.address().port}/v1` };
}

test.each([
  [0, "No new services, and don't push to main.", []],
  [1, "Push to main.", ["services", "main"]],
])(
  "the command gives the model the rendering alone, and exits with %i",
  async (status, constraints, missed) => {
    const answers = ["Product search should answer in under 200 ms.", constraints, "Proposing an index"];
    const { seen, address } = await scripted(...answers.map(completion));
    const file = fileWith(events.map((event) => ({ run: "r", actor: "a", ...event })));
    const done = await handoff(
      ["envelope", "r", "--file", file, "--cold-read", address, "--model", "small"],
      {
        env: { HANDOFF_MODEL_KEY: "key-1" },
      },
    );
    expect(done.status, done.stderr).toBe(status);
    const { comparisons } = JSON.parse(done.stdout);
    expect(comparisons).toHaveLength(4);
    expect(comparisons.filter((it) => !it.recalled).map((it) => it.id)).toEqual(missed);
    const body = {
      model: "small",
      messages: [{ role: "user", content: expect.stringMatching(/^# Handoff/) }],
    };
    expect(seen).toEqual(Array(3).fill({ url: "/v1/chat/completions", key: "Bearer key-1", body }));
    expect(JSON.stringify(seen)).not.toContain("WITHHELD");
  },
);

test("it compares Chinese by its words, and does not ask what the envelope does not state", async () => {
  const envelope = envelopeOf([request({ objective: "修复结账页面的测试" })]);
  const read = (answer) => coldRead(envelope, "", async () => answer);
  expect(await read("目标是修复结账页面的测试。")).toMatchObject({
    comparisons: [{ recalled: true }],
    absent: ["constraints", "nextAction"],
  });
  expect((await read("目标是更新文档。")).comparisons).toMatchObject([{ recalled: false }]);
});

test.each([
  [/status 401.*bad …/, [401, "bad key-1"]],
  [/no completion/, [200, "<html>"]],
  [/redirect/, [307, "", { location: "/elsewhere" }]],
  [/longer than 1 MiB/, completion("x".repeat(2 ** 21))],
])("a server that fails is reported, and is no miss: %s", async (message, reply) => {
  const { address } = await scripted(reply);
  await expect(chatModel(address, "small", "key-1")("Hello")).rejects.toThrow(message);
});
