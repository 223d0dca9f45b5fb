// Runs the examples in README.md and docs/. See "Examples in the manual" in docs/package.md.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { examplesIn, examplesOn, PAGES } from "./blocks.js";
import { openPage } from "./page.js";

/** A model that repeats what it is told. */
const model = createServer(async (request, response) => {
  const content = (await json(request)).messages.map((message) => message.content).join("\n");
  response.end(
    JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }),
  );
}).listen(0, "127.0.0.1");
await once(model, "listening");
afterAll(() => model.close().closeAllConnections());

async function failuresOn(page, examples) {
  const attempt = await openPage(page, model.address().port);
  const failures = [];
  for (const example of examples) {
    await attempt(example).catch(({ message }) => failures.push(`${page}:${example.line}: ${message}`));
  }
  return failures;
}

test.concurrent.each(PAGES.filter((page) => examplesOn(page).length > 0))("%s", async (page) => {
  expect((await failuresOn(page, examplesOn(page))).join("\n\n")).toBe("");
});

test.concurrent("an example that has stopped working is named by its line", async () => {
  const blocks = [
    "```sh\nhandoff audit --no-such-flag\ntrue\n```",
    "```sh\nnpm run absent\n```",
    "```js\nabsent();\n```",
    "```console\n$ echo one\ntwo\n```",
    "<!-- not run: it needs a key -->\n```sh\nfalse\n```",
    "```cobol\nSTOP RUN\n```",
  ];
  const failures = await failuresOn("broken.md", examplesIn(blocks.join("\n\n")));
  expect(failures.map((failure) => Number(failure.split(":")[1]))).toEqual([1, 6, 10, 14, 24]);
});
