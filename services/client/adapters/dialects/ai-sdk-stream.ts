import type { Chunk, Generated } from "./ai-sdk.js";

type Usage = Generated["usage"] | undefined;

/** Passes a stream on as it comes, but lets no tool start until `replied` has had the whole reply. */
export function collecting(
  replied: (content: object[], usage: Usage) => Promise<void>,
): TransformStream<Chunk, Chunk> {
  const content: object[] = [];
  const open = new Map<string, { type: string; text: string; providerMetadata?: unknown }>();
  const held: Chunk[] = [];
  let usage: Usage;

  const collect = (chunk: Chunk): void => {
    const [, type] = /^(text|reasoning)-(start|delta|end)$/.exec(chunk.type) ?? [];
    if (type && "id" in chunk) {
      const key = `${type} ${chunk.id}`;
      const part = open.get(key) ?? { type, text: "" };
      if (!open.has(key)) content.push(part);
      open.set(key, part);
      if ("delta" in chunk) part.text += chunk.delta;
      if ("providerMetadata" in chunk && chunk.providerMetadata)
        part.providerMetadata = chunk.providerMetadata;
      if (chunk.type.endsWith("-end")) open.delete(key);
    } else if (chunk.type === "finish") usage = chunk.usage;
    else if (/^(tool-(call|result|approval-request)|file|source)$/.test(chunk.type)) content.push(chunk);
  };

  return new TransformStream({
    transform(chunk, stream) {
      collect(chunk);
      const holds = chunk.type === "finish" || (chunk.type === "tool-call" && !chunk.providerExecuted);
      if (holds || (held.length > 0 && !chunk.type.startsWith("tool-input"))) held.push(chunk);
      else stream.enqueue(chunk);
    },
    async flush(stream) {
      if (content.length > 0 || usage) await replied(content, usage);
      for (const chunk of held) stream.enqueue(chunk);
    },
  });
}
