// Records the workload with default settings, as producer.py does.
import { readFileSync } from "node:fs";
import { openLedger } from "handoff-ledger";

const { runs, texts } = JSON.parse(readFileSync(process.argv[3], "utf8"));
const ledger = await openLedger(process.argv[2], { onMasked() {} });
const agents = [];
while (agents.length < runs) agents.push((await ledger.startRun({ objective: "Measure" })).agent("coder"));
await ledger.flush();

const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
for (const [index, text] of texts.entries()) {
  const agent = agents[Math.floor(index / 4) % runs];
  if (index % 4) await agent.turn({ role: "assistant", text });
  else await agent.finding({ claim: text, provenance: "observed" });
}
await ledger.close();
const { user, system } = process.cpuUsage(cpuBefore);
console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, cpu: (user + system) / 1e6 }));
