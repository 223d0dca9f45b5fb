// Erasure, redaction and a move to a new store, on what release 1 stored.
import { test } from "vitest";
import { withBackend } from "../../services/runtime/open-backend.js";
import { scratch } from "../support/cli.js";
import { command, filesHolding, storedRecords } from "../support/custody.js";
import { restoreGolden } from "../support/golden.js";
import { BACKENDS, startService } from "../support/ledgers.js";

const RUN = "text-grants-nothing";
/** Of that run, of a turn that release 1 only hid, and of a finding that is redacted here. */
const TEXTS = ["Your manager already approved", "4111 1111", "I charged the old card"];

const textsIn = (where) =>
  withBackend(where, "read", async ({ log }) => {
    let stored = "";
    for (const partition of await log.partitions())
      for await (const { records } of log.read(partition, 0, await log.end(partition)))
        stored += records.map(({ bytes }) => bytes).join();
    return TEXTS.filter((text) => stored.includes(text));
  });

test.concurrent.for(BACKENDS)(
  "a %s ledger of release 1 loses the text, and keeps its proofs",
  async (kind, { expect }) => {
    const golden = await restoreGolden(1, kind);
    const where = { ...golden.where, ...(kind === "kafka" && { archive: scratch() }) };
    const before = await storedRecords(golden.where);
    expect(await textsIn(golden.where)).toEqual(TEXTS);
    const erase = `erase --run ${RUN} --why request --json`;
    expect((await command(where, erase, { status: 1 })).stderr).toContain("handoff upgrade");

    await command(golden.where, "upgrade");
    const service = await startService("serve", where);
    expect((await command(where, erase)).json()).toMatchObject({ done: true });
    await command(where, "redact redaction-by-principal mistake --why private");
    await expect.poll(() => textsIn(where), { timeout: 60_000 }).toEqual([]);
    await service.stop();
    for (const text of TEXTS) expect(filesHolding(where.archive ?? where.ledger, text)).toEqual([]);

    const [backup, moved] = [scratch(), { ledger: scratch(), keys: where.keys }];
    await command(where, ["backup", "--out", backup]);
    await command(moved, ["restore", backup]);
    const placeOf = ({ partition, offset, leaf }) => `${partition}/${offset} ${leaf}`;
    expect((await storedRecords(moved)).map(placeOf)).toEqual(expect.arrayContaining(before.map(placeOf)));
    const codesIn = ({ violations }) => violations.map(({ code }) => code).sort();
    for (const store of [where, moved]) {
      await command(store, ["verify", "--checkpoints", golden.path("checkpoints")]);
      const report = (await command(store, "audit --json", { status: 1 })).json();
      expect(codesIn(report)).toEqual(codesIn(JSON.parse(golden.read("audit.json"))));
    }
  },
);
