import { expect, test } from "vitest";
import { scratch, start } from "../support/cli.js";
import { eventually } from "../support/ledgers.js";

test.each([
  ["serve", "info", ["listening", "started"]],
  ["gateway", "error", []],
])("%s prints its address at the log level %s, and logs only JSON", async (name, level, logged) => {
  const service = start([name, "--port", "0", "--log-level", level], { where: { ledger: scratch() } });
  await eventually(() => service.stdout).toMatch(/console\/\n/);
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec(service.stdout);
  expect((await fetch(`${url}/v1/ledger`)).status).toBe(200);
  expect((await fetch(`${url}/console/`)).status).toBe(200);
  const { status, stdout, stderr } = await service.stop();
  expect([status, stdout]).toEqual([0, `Gateway: ${url}\nConsole: ${url}/console/\n`]);
  const messages = stderr.split("\n").flatMap((line) => (line ? [JSON.parse(line).msg] : []));
  expect(messages.filter((message) => ["listening", "started"].includes(message))).toEqual(logged);
});
