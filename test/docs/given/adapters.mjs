// Each framework with a scripted model. Only the one that the example names is loaded.
import { openLedger } from "handoff-ledger";

const FRAMEWORKS = {
  async "openai-agents"() {
    const { Agent, run, setTracingDisabled } = await import("@openai/agents");
    const { assistantMessage, ScriptedModel } = await import("@openai/agents/testing");
    setTracingDisabled(true);
    return {
      run,
      triage: new Agent({ name: "triage", model: new ScriptedModel([[assistantMessage("Done.")]]) }),
    };
  },
  async langchain() {
    const { AIMessage, createAgent } = await import("langchain");
    const { fakeModel } = await import("@langchain/core/testing");
    return { createAgent, model: fakeModel().respond(new AIMessage("Done.")), tools: [] };
  },
  async "ai-sdk"() {
    const { generateText, stepCountIs } = await import("ai");
    const { MockLanguageModelV3 } = await import("ai/test");
    const { createAdapter } = await import("handoff-ledger/ai-sdk");
    const doGenerate = {
      content: [{ type: "text", text: "Done." }],
      finishReason: { unified: "stop" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
    const model = new MockLanguageModelV3({ doGenerate });
    return {
      createAdapter,
      generateText,
      model,
      tools: {},
      prepareStep() {},
      prompt: "Fix it",
      stopWhen: stepCountIs(2),
    };
  },
};

export default async function (example) {
  const framework = /"handoff-ledger\/(.+?)"/.exec(example)?.[1] ?? "ai-sdk";
  // The examples share a run's id, and each is a conversation of its own.
  process.env.HANDOFF_LEDGER = framework;
  return { openLedger, ledger: await openLedger(), ...(await FRAMEWORKS[framework]()) };
}
