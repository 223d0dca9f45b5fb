// Preloaded into a process that archives. It dies right after the first step at which no earlier process has died.
import { appendFileSync, readFileSync } from "node:fs";
import { FolderStore } from "../../dist/services/storage/archive/folder-store.js";
import { KafkaConnection } from "../../dist/services/storage/kafka/connection.js";
import { KafkaUpkeep } from "../../dist/services/storage/kafka/upkeep.js";

const { DEATHS } = process.env;
const counts = new Map();

function dieAfter({ prototype }, method, subject) {
  const original = prototype[method];
  prototype[method] = async function (...given) {
    const result = await original.apply(this, given);
    const kind = `${method} ${subject(...given)}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const step = `${kind} #${counts.get(kind)}`;
    if (kind.endsWith("probe") || readFileSync(DEATHS, "utf8").split("\n").includes(step)) return result;
    appendFileSync(DEATHS, `${step}\n`);
    process.kill(process.pid, "SIGKILL");
  };
}

for (const method of ["put", "create", "delete"])
  dieAfter(FolderStore, method, (name) => name.split("/")[1] ?? name);
for (const method of ["produce", "deleteBefore"])
  dieAfter(KafkaConnection, method, (topic) => topic.split(".").at(-1));
dieAfter(KafkaUpkeep, "rewriteRedisFiles", () => "");
