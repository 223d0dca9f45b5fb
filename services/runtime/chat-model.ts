// One question to a model behind an OpenAI-compatible address.
import { z } from "zod";
import { LedgerError, messageOf } from "../ledger/errors.js";

const TIMEOUT_MS = 300_000;
const MOST_BYTES = 1024 * 1024;
const completion = z.object({ choices: z.array(z.object({ message: z.object({ content: z.string() }) })) });

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new Error("its answer is longer than 1 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function answerIn(text: string): string | undefined {
  try {
    return completion.parse(JSON.parse(text)).choices[0]?.message.content;
  } catch {
    return undefined;
  }
}

export function chatModel(
  address: string,
  model: string,
  key: string | undefined,
): (prompt: string) => Promise<string> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new LedgerError(
      "invalid-setting",
      "the model's address must be like http://127.0.0.1:8000/v1, with no login in it",
    );
  }
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/?$/, "/chat/completions");
  return async (prompt) => {
    try {
      const response = await fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
        body: JSON.stringify({ model, messages: [{ role: "user", content: prompt }] }),
        // The envelope goes only where the user sent it.
        redirect: "error",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const text = await textOf(response);
      const answer = response.ok ? answerIn(text) : undefined;
      if (answer !== undefined) return answer;
      throw new Error(
        `it gave status ${response.status} and no completion: ${JSON.stringify(text.slice(0, 300))}`,
      );
    } catch (error) {
      const why = messageOf((error instanceof Error && error.cause) || error);
      throw new LedgerError(
        "unavailable",
        `cannot ask the model at ${url.origin}: ${key ? why.replaceAll(key, "…") : why}`,
      );
    }
  };
}
