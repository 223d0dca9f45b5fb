// LangGraph with its SQLite checkpointer: one step and one message for each event. Prints events a second.
import { readFileSync } from "node:fs";
import { AIMessage } from "@langchain/core/messages";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const STEPS = 200;
const folder = process.argv[2];
const texts = JSON.parse(readFileSync(`${folder}/texts.json`, "utf8"));
let next = 0;

const graph = new StateGraph(MessagesAnnotation)
  .addNode("agent", () => ({ messages: [new AIMessage(texts[next++ % texts.length])] }))
  .addEdge(START, "agent")
  .addConditionalEdges("agent", ({ messages }) => (messages.length < STEPS ? "agent" : END))
  .compile({ checkpointer: SqliteSaver.fromConnString(`${folder}/checkpoints.db`) });

async function rate(atOnce) {
  const started = performance.now();
  const run = (_, index) =>
    graph.invoke(
      { messages: [] },
      { recursionLimit: STEPS + 5, configurable: { thread_id: `${atOnce}-${index}` } },
    );
  await Promise.all(Array.from({ length: atOnce }, run));
  return (atOnce * STEPS) / ((performance.now() - started) / 1000);
}

// The first also warms it up. The best concurrency counts.
const best = Math.max(await rate(2), await rate(1), await rate(4));
console.log(JSON.stringify({ rate: best, events: 7 * STEPS }));
