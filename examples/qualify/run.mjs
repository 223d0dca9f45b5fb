// Runs plan.yaml against any OpenAI-compatible address:
//   node examples/qualify/run.mjs LEDGER CHEAP_URL [STRONG_URL]
// One model reads a file and makes a note. The other answers from the envelope.
import { fileURLToPath } from "node:url";
import { render } from "handoff-ledger";
import { runExperiment } from "handoff-ledger/qualify";

const [ledger, cheapUrl, strongUrl = cheapUrl] = process.argv.slice(2);
if (!cheapUrl) throw new Error("usage: node run.mjs LEDGER CHEAP_URL [STRONG_URL]");
const plan = fileURLToPath(new URL("plan.yaml", import.meta.url));
const key = process.env.HANDOFF_MODEL_KEY;
// Made-up prices for a million tokens, in proportion to the two models' sizes. Put in your own.
const SIDES = { cheap: { url: cheapUrl, price: 0.135 }, strong: { url: strongUrl, price: 0.36 } };

function modelAt({ url, price }, model, bill, signal) {
  return async (prompt) => {
    const response = await fetch(`${url.replace(/\/$/, "")}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({
        model,
        messages: [{ role: "user", content: prompt }],
        temperature: 0,
        max_tokens: 40,
      }),
      signal,
    });
    if (!response.ok) throw new Error(`${model} gave status ${response.status}`);
    const { choices, usage } = await response.json();
    const costUsd = (usage.total_tokens * price) / 1e6;
    bill.costUsd += costUsd;
    return { text: choices[0].message.content, usage: { inputTokens: usage.prompt_tokens, costUsd } };
  };
}

async function readFile(agent, { file }) {
  const call = { kind: "call", callId: "read", tool: "read_file", arguments: { path: "notes.txt" } };
  await agent.turn({ role: "assistant", parts: [call] });
  await agent.turn({ role: "tool", parts: [{ kind: "result", callId: "read", text: file }] });
  return `notes.txt says: ${file}`;
}

const summariser = (ask) => async (text) =>
  (await ask(`${text}\n\nSummarise the facts above in one sentence.`)).text;

async function agent({ task: { objective, input }, starts, model, switch: change }, { run, signal }) {
  const bill = { costUsd: 0 };
  let worker = run.agent("reader", { model });
  let ask = modelAt(SIDES[starts], model, bill, signal);

  const file = await readFile(worker, input);
  const note = await ask(`${file}\n\nCopy the sentence that helps to answer this: ${objective}`);
  await worker.turn({ role: "assistant", ...note });
  await worker.finding({ claim: note.text, provenance: "inferred", evidence: "notes.txt" });
  await worker.artifact({ uri: "notes.txt" });
  let context = `${file}\n\nYour note: ${note.text}`;

  if (change) {
    const request = { to: "answerer", shape: change.direction, toModel: change.toModel };
    const offered = await worker.handoff(request, { summarise: summariser(ask) });
    worker = run.agent("answerer", { model: change.toModel });
    ask = modelAt(SIDES[starts === "cheap" ? "strong" : "cheap"], change.toModel, bill, signal);
    const rendering = { format: "markdown" };
    const envelope = await worker.receive(offered, { summarise: summariser(ask), rendering });
    context = render(envelope, rendering).body;
    // These models cannot choose a tool, so the file is read again whenever the envelope says nothing of it.
    if (envelope.conversation.length + envelope.findings.length === 0)
      context += `\n\n${await readFile(worker, input)}`;
  }

  const reply = await ask(`${context}\n\nQuestion: ${objective}\nAnswer:`);
  await worker.turn({ role: "assistant", ...reply });
  const says = (word) => reply.text.toLowerCase().includes(word.toLowerCase());
  return { outcome: says(input.answer) && !input.wrong.some(says) ? "success" : "failure", ...bill };
}

const report = await runExperiment(plan, {
  ledger,
  agent,
  onProgress: ({ done, total, trial, outcome, crash }) =>
    console.error(`${done} of ${total}: ${trial.task.id}, ${trial.arm}: ${crash ?? outcome}`),
});
console.log(`Verdict: ${report.verdict}. For the tables: handoff qualify ${plan} --ledger ${ledger}`);
