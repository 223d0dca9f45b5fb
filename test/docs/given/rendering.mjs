import { ok } from "node:assert";
import { scene } from "../scene.mjs";

export default async function () {
  const { ledger, sender, offerTo } = await scene();
  await sender.handoff({ to: "coder", shape: "delegate" });
  return {
    ledger,
    sender,
    offer: await offerTo("reviewer"),
    anthropic: { messages: { create: ({ messages }) => ok(messages.length > 0) } },
    system: "You mend tests.",
    tools: [],
    askMyModel: () => "It is the cache.",
  };
}
