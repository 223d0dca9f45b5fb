// The console's files. They hold nothing of the ledger, so they need no token.
import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";
import { bundledPath } from "../../io/bundled.js";
import { LedgerError } from "../../ledger/errors.js";

const FILES = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

const VIEWS = ["", "runs/*", "violations", "violations/*", "drafts", "experiments", "experiments/*"];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy to make them, no text can be assigned as markup at all.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
};

/** Its links are relative, so that it also works under a proxy's prefix. */
function shell(url: string): string {
  const [path = ""] = url.split("?");
  const home = "../".repeat(path.split("/").length - 3);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Handoff Ledger</title>
<link rel="icon" href="${home}icon.svg">
<link rel="stylesheet" href="${home}main.css">
<script type="module" src="${home}main.js"></script>
<div id="app"></div>
<noscript>The console needs JavaScript.</noscript>
</html>
`;
}

function built(file: string): Promise<Buffer> {
  return readFile(bundledPath("dist", "console", file)).catch(() => {
    throw new LedgerError("not-found", 'the console is not built; "npm run build" builds it');
  });
}

export function addConsolePages(app: FastifyInstance): void {
  for (const path of ["/", "/console"]) app.get(path, (_request, reply) => reply.redirect("console/"));
  for (const view of VIEWS) {
    app.get(`/console/${view}`, ({ url }, reply) =>
      reply.headers(HEADERS).type("text/html; charset=utf-8").send(shell(url)),
    );
  }
  for (const [file, type] of Object.entries(FILES)) {
    app.get(`/console/${file}`, async (_request, reply) => {
      const bytes = await built(file);
      return reply.headers(HEADERS).type(type).send(bytes);
    });
  }
}
