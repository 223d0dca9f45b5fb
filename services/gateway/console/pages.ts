// The console's files. They hold nothing of the ledger, so they need no token.
import { readFile } from "node:fs/promises";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { bundledPath } from "../../io/bundled.js";
import { LedgerError } from "../../ledger/errors.js";

const FILES = {
  "main.js": "text/javascript; charset=utf-8",
  "main.css": "text/css; charset=utf-8",
  "icon.svg": "image/svg+xml",
};

/** Each also stands for the addresses below it. */
const VIEWS = ["runs", "approvals", "work", "violations", "events", "costs", "drafts", "experiments", "help"];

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
  "x-frame-options": "DENY",
  "cross-origin-opener-policy": "same-origin",
};

/** The console's folder as seen from an address. Links are relative, so that they also work under a proxy's prefix. */
function homeFrom(url: string): string {
  const [path = ""] = url.split("?");
  const depth = path.split("/").length - 2;
  return path.startsWith("/console/")
    ? "../".repeat(depth - 1)
    : `${"../".repeat(Math.max(0, depth))}console/`;
}

function page(home: string, content: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Handoff Ledger</title>
<link rel="icon" href="${home}icon.svg">
<link rel="stylesheet" href="${home}main.css">
${content}
</html>
`;
}

const shell = (home: string): string =>
  page(
    home,
    `<script type="module" src="${home}main.js"></script>
<div id="app"></div>
<noscript>The console needs JavaScript.</noscript>`,
  );

const missing = (home: string): string =>
  page(
    home,
    `<main><div class="empty"><h2>There is no such page</h2><p><a href="./${home}">Go to the console</a></p></div></main>`,
  );

const sendPage = (reply: FastifyReply, html: string): FastifyReply =>
  reply.headers(HEADERS).type("text/html; charset=utf-8").send(html);

/** Whether a person opened the address in a browser. Programs keep their JSON errors. */
export function isNavigation({ method, headers }: FastifyRequest): boolean {
  return method === "GET" && headers.accept?.startsWith("text/html,application/xhtml+xml") === true;
}

export function sendMissingPage({ url }: FastifyRequest, reply: FastifyReply): FastifyReply {
  return sendPage(reply.code(404), missing(homeFrom(url)));
}

function built(file: string): Promise<Buffer> {
  return readFile(bundledPath("dist", "console", file)).catch(() => {
    throw new LedgerError("not-found", 'the console is not built; "npm run build" builds it');
  });
}

export function addConsolePages(app: FastifyInstance): void {
  for (const path of ["/", "/console"]) app.get(path, (_request, reply) => reply.redirect("console/"));
  for (const view of ["", ...VIEWS, ...VIEWS.map((it) => `${it}/*`)])
    app.get(`/console/${view}`, ({ url }, reply) => sendPage(reply, shell(homeFrom(url))));
  for (const [file, type] of Object.entries(FILES)) {
    app.get(`/console/${file}`, async (_request, reply) => {
      const bytes = await built(file);
      return reply.headers(HEADERS).type(type).send(bytes);
    });
  }
}
