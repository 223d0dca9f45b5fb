// Writes and hands off until it is killed or cannot, and prints each id once it is acknowledged.
import { writeSync } from "node:fs";
import { openLedger } from "../../dist/services/index.js";

const [folder, run] = process.argv.slice(2);
const ledger = await openLedger(folder, { timeoutMs: 1500 });
const event = (id, type, fields) => ({ type, run, id, actor: "user", ...fields });
try {
  await ledger.append([event("start", "run.started", { objective: "Write" })]);
  for (let count = 0; ; count += 1) {
    const events = [1, 2, 3].map((part) =>
      event(`${count}-${part}`, "summary", { text: "text ".repeat(400) }),
    );
    if (count % 10 === 0)
      events.push(event(`${count}-h`, "handoff.requested", { to: "next", shape: "delegate" }));
    for (const id of await ledger.append(events)) writeSync(1, `${JSON.stringify({ run, id })}\n`);
  }
} catch (error) {
  console.error(`${error.code}: ${error.message}`);
  process.exit(3);
}
