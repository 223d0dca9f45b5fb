import { retrying } from "../../io/waiting.js";
import type { Access, Backend } from "../backend.js";
import { Changes } from "./changes.js";
import { Database } from "./database.js";
import { Election } from "./election.js";
import { EmbeddedLog } from "./embedded-log.js";
import { isLockedOut, lockOut } from "./lock-out.js";
import { SpanTable } from "./span-table.js";
import { EmbeddedStore } from "./store.js";
import { FolderUpkeep } from "./upkeep.js";

function open(folder: string, access: Access): Backend {
  const database = new Database(folder, access);
  const changes = new Changes(database);
  try {
    const log = new EmbeddedLog(database, changes, access);
    const { partitions } = log.created;
    return {
      kind: "embedded",
      log,
      state: new EmbeddedStore(database, changes, partitions),
      spans: new SpanTable(database),
      upkeep: new FolderUpkeep(database),
      join: (service, assign) => new Election(database, service, partitions, assign),
      lockOutRelease1: async () => lockOut(database),
      isRelease1LockedOut: () => isLockedOut(database),
      async close() {
        changes.close();
        database.close();
      },
    };
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Processes that create the file at the same moment can fail at once, whatever the busy time-out. */
export function openEmbeddedBackend(folder: string, access: Access): Promise<Backend> {
  return retrying(Date.now() + 6000, async () => open(folder, access));
}
