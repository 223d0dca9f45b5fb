// Workflows on Temporal's development server that each run an activity of 1.2 KB twenty times in a row.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";

const [folder, program] = process.argv.slice(2);
const task = JSON.parse(readFileSync(`${folder}/texts.json`, "utf8"))
  .join(" ")
  .slice(0, 1200);

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await new Promise((resolve) => probe.close(resolve));
const flags = ["--headless", "--ip", "127.0.0.1", "--port", port, "-f", `${folder}/temporal.db`];
const server = spawn(program, ["server", "start-dev", ...flags], { stdio: "ignore" });
try {
  const address = `127.0.0.1:${port}`;
  await sleep(3000);
  const client = new Client({ connection: await Connection.connect({ address, connectTimeout: "60s" }) });
  Runtime.install({ logger: new DefaultLogger("ERROR") });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue: "pool",
    workflowsPath: fileURLToPath(new URL("temporal-workflow.mjs", import.meta.url)),
    activities: { echo: async (text) => text },
  });
  const rates = [];
  let events = 0;
  // The best concurrency counts.
  await worker.runUntil(async () => {
    for (let atOnce = 8, until = performance.now() + 20_000; performance.now() < until; atOnce = 32) {
      const started = performance.now();
      const lead = (_, index) =>
        client.workflow.execute("lead", {
          taskQueue: "pool",
          workflowId: `${events}-${index}`,
          args: [task],
        });
      await Promise.all(Array.from({ length: atOnce }, lead));
      rates.push((atOnce * 20) / ((performance.now() - started) / 1000));
      events += atOnce * 20;
    }
  });
  console.log(JSON.stringify({ rate: Math.max(...rates), events }));
} finally {
  server.kill();
  await once(server, "close");
}
process.exit(0);
