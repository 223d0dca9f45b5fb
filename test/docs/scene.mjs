// A run in progress, for the examples that start in the middle of one.
import { openLedger } from "handoff-ledger";

export async function scene() {
  const ledger = await openLedger();
  const run = await ledger.startRun({ objective: "Fix the test" });
  const sender = run.agent("lead");
  await sender.turn({ role: "assistant", text: "It is the cache." });
  const subscribe = ledger.subscribe.bind(ledger);
  // An example's loop would go on for ever.
  ledger.subscribe = async function* (receiver) {
    for await (const offer of subscribe(receiver)) return yield offer;
  };
  const offerTo = async (to, shape = "delegate") => {
    await sender.handoff({ to, shape });
    return (await subscribe(to).next()).value;
  };
  return { ledger, run, sender, offerTo };
}
