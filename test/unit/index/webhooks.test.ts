import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../../services/index.js";
import { readEndpoints } from "../../../services/indexer/webhooks/endpoints.js";
import { withIndex } from "../../../services/runtime/open-index.js";
import { fileWith, scratch } from "../../support/cli.js";
import { serveHere } from "../../support/console.js";
import { eventually, liveViolations } from "../../support/ledgers.js";

const KEY = randomBytes(32);
const SECRET = `whsec_${KEY.toString("base64")}`;

/** It checks each signature as the specification says, with no code of the sender's. */
async function receiver(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [body, { "webhook-id": id, "webhook-timestamp": time, "webhook-signature": signature }] = [
      await text(request),
      request.headers,
    ];
    const isSigned =
      signature === `v1,${createHmac("sha256", KEY).update(`${id}.${time}.${body}`).digest("base64")}`;
    const status = answer(request.url);
    requests.push({ id, path: request.url, status, isSigned, ...JSON.parse(body) });
    if (status) response.writeHead(status, { location: "/elsewhere" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

test("alerts are signed, tried until they are taken, outlast a restart, and hold up nothing", async () => {
  let status = 307;
  const { url, requests } = await receiver((path) => (path === "/hung" ? undefined : status));
  const webhooks = fileWith(
    `\ufeffwebhooks:\r\n  - { url: "${url}/all", secret: ${SECRET} }\r\n  - { url: "${url}/hung", secret: ${SECRET}, events: [violation.found] }\r\n`,
    "webhooks.yaml",
  );
  const where = { ledger: scratch() };
  const serve = () => serveHere(where, ["projector", "auditor", "indexer", "gateway"], { webhooks });
  const seen = (path, answered) => requests.filter((it) => it.path === path && it.status === answered);
  let service = await serve();
  onTestFinished(() => service.stop());
  const ledger = await openLedger(where);
  const lead = (await ledger.startRun({ run: "r", objective: "A private objective" })).agent("lead");
  await lead.action({ id: "deed", action: "deploy", resource: "prod", arguments: { note: "private" } });
  await ledger.append([
    {
      type: "approval.requested",
      run: "r",
      id: "ask",
      actor: "lead",
      action: "pay",
      resource: "bill",
      why: "private",
    },
  ]);
  await lead.handoff({ id: "h", to: "nobody", shape: "delegate", acceptWithinMs: 200 });
  await eventually(() => new Set(seen("/all", 307).map(({ id }) => id)).size).toBe(3);
  await ledger.close();
  expect(await liveViolations(where)).toHaveLength(1);
  expect(await (await fetch(`${service.url}/metrics`)).text()).toMatch(/^handoff_webhook_backlog\{.*\} 3$/m);

  await service.stop();
  status = 204;
  service = await serve();
  await eventually(() => seen("/all", 204).length).toBe(3);
  expect(seen("/all", 204).sort((a, b) => a.data.offset - b.data.offset)).toMatchObject([
    { type: "violation.found", data: { run: "r", event: "deed", code: "no-authority", resource: "prod" } },
    { type: "approval.waiting", data: { run: "r", approval: "ask", action: "pay" } },
    { type: "work.expired", data: { run: "r", handoff: "h", limit: "accept", final: true } },
  ]);
  await withIndex(where, ({ store }) => store.drop());
  await eventually(() => seen("/all", 204).length).toBe(6);
  expect(new Set(requests.map(({ id }) => id)).size).toBe(3);
  expect(new Set(seen("/hung", undefined).map(({ type }) => type))).toEqual(new Set(["violation.found"]));
  expect(requests.filter(({ isSigned, path }) => !isSigned || path === "/elsewhere")).toEqual([]);
  expect(JSON.stringify(requests)).not.toContain("private");
});

test.each([
  ["url: ftp://a\n    secret: SECRET", /:2: field "webhooks\[0\].url" must be an http/],
  ["url: http://a\n    secret: hunter2", /:3: field "webhooks\[0\].secret"(?!.*hunter2)/],
  ["url: http://a", /:2: .*needs either "secret" or "secretFrom"/],
  ["url: http://a\n    secretFrom: ABSENT_SECRET", /:3: .*secretFrom" names a variable that must be/],
  ["url: http://a\n    secret: SECRET\n    events: [violation]", /:4: field "webhooks\[0\].events\[0\]"/],
])("a file with %j is refused at its line", async (entry, message) => {
  const file = fileWith(`webhooks:\n  - ${entry.replace(": SECRET", `: ${SECRET}`)}\n`, "webhooks.yaml");
  await expect(readEndpoints(file)).rejects.toThrow(message);
});
