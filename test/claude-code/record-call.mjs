// A hook that notes each call, with the lines that the session's logs have at that moment.
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const payload = JSON.parse(readFileSync(0, "utf8"));
const folder = join(payload.transcript_path.replace(/\.jsonl$/, ""), "subagents");
const subagents = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
const files = [payload.transcript_path, ...subagents.map((name) => join(folder, name))].filter(existsSync);
const lines = files.map((file) => [basename(file), readFileSync(file, "utf8").split("\n").length - 1]);
appendFileSync(process.argv[2], `${JSON.stringify({ payload, lines: Object.fromEntries(lines) })}\n`);
