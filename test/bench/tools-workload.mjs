// The second workload: agents that call tools through the gate. Each block of 50 events is a grant, eleven calls with
// their actions, results and receipts, two findings, a decision, an artifact and a request.
import { BLOCK_EVENTS, step as plainStep, sideAt, textAt } from "./workload.mjs";

/** The first has a window of 24,000 tokens, so a downshift is cut to its budget. */
const MODELS = ["cloudflare/@cf/meta/llama-3.3-70b-instruct-fp8-fast", "anthropic/claude-opus-4-7"];

export function step(run, index) {
  const block = Math.floor(index / BLOCK_EVENTS);
  const place = index % BLOCK_EVENTS;
  const [id, actor, text] = [`e${index}`, sideAt(index), textAt(run, index)];
  if (place === 0)
    return ["grant", { id, actor: "user", holder: actor, action: "shell", resource: "pytest tests/**" }];
  if (place >= 45) {
    const [type, fields] = plainStep(run, index);
    if (place === 45) return [type, { ...fields, basedOn: [`e${index - 1}`] }];
    if (place === 46) return [type, { ...fields, audience: [actor] }];
    return [type, place === 49 ? { ...fields, toModel: MODELS[(block + 1) % 2] } : fields];
  }
  const call = Math.floor((place - 1) / 4);
  const [callId, command] = [`c${block}-${call}`, `pytest tests/test_${call}.py`];
  switch ((place - 1) % 4) {
    case 0: {
      const parts = [
        { kind: "text", text },
        { kind: "call", callId, tool: "bash", arguments: { command } },
      ];
      return ["turn", { id, role: "assistant", model: MODELS[block % 2], parts }];
    }
    case 1:
      return [
        "action",
        { id, action: "shell", resource: command, callId, under: `e${index - place}`, gated: true },
      ];
    case 2: {
      const audience = call % 4 === 0 ? [actor] : undefined;
      return ["turn", { id, role: "tool", parts: [{ kind: "result", callId, text }], audience }];
    }
    default:
      return [
        "receipt",
        { id, command, callId, outcome: "passed", excerpt: text.slice(0, 80).toWellFormed() },
      ];
  }
}
