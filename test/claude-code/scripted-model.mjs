// A Messages API on loopback whose replies come from a script.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** In place of a reply, this makes Claude Code compact. */
export const TOO_LONG = {
  type: "invalid_request_error",
  message: "prompt is too long: 210000 tokens > 200000 maximum",
};

function* streamOf(id, model, blocks) {
  const usage = { input_tokens: 120, output_tokens: 1 };
  yield {
    type: "message_start",
    message: { id, type: "message", role: "assistant", model, content: [], usage },
  };
  for (const [index, block] of blocks.entries()) {
    const isText = typeof block === "string";
    const content_block = isText
      ? { type: "text", text: "" }
      : { type: "tool_use", id: `toolu_${id}_${index}`, name: block.tool, input: {} };
    const delta = isText
      ? { type: "text_delta", text: block }
      : { type: "input_json_delta", partial_json: JSON.stringify(block.input) };
    yield { type: "content_block_start", index, content_block };
    yield { type: "content_block_delta", index, delta };
    yield { type: "content_block_stop", index };
  }
  const stop_reason = blocks.every((block) => typeof block === "string") ? "end_turn" : "tool_use";
  yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 30 } };
  yield { type: "message_stop" };
}

/** `script(request)` gives a reply's blocks: texts, and calls as { tool, input }. */
export async function startModel(script) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = request.url.split("?")[0];
    if (path !== "/v1/messages") return response.writeHead(404).end("{}");
    const body = await json(request);
    const id = `msg_${requests.push(body)}`;
    if (!body.stream) {
      // Claude Code tries a model with one plain request before it switches to it.
      const content = [{ type: "text", text: "Hello." }];
      const usage = { input_tokens: 1, output_tokens: 1 };
      response.writeHead(200, { "content-type": "application/json" });
      return response.end(
        JSON.stringify({ id, type: "message", role: "assistant", model: body.model, content, usage }),
      );
    }
    const blocks = await script(body);
    if (blocks === TOO_LONG) {
      response.writeHead(400, { "content-type": "application/json" });
      return response.end(JSON.stringify({ type: "error", error: TOO_LONG }));
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of streamOf(id, body.model, blocks)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
