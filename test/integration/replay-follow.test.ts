import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLedger } from "../../services/index.js";
import { fileWith, scratch, start } from "../support/cli.js";
import { serveHere } from "../support/console.js";
import { command } from "../support/custody.js";
import { appendRaw, BACKENDS, eventually, freshLedger } from "../support/ledgers.js";

const turn = (run, id) => ({
  type: "turn",
  run,
  id,
  actor: "a",
  role: "assistant",
  parts: [{ kind: "text", text: `said ${id}` }],
});

test.each(BACKENDS)(
  "on %s a feed that is killed goes on from its cursor, with the lines of a replay",
  async (kind) => {
    const where = freshLedger(kind);
    const service = await serveHere(where, ["projector", "gateway"]);
    const ledger = await openLedger(where);
    onTestFinished(() => ledger.close().then(service.stop));
    const runs = ["r1", "r2", "r3", "r4"];
    const say = (id) => ledger.append(runs.map((run) => turn(run, id)));
    for (const run of runs) await ledger.startRun({ run, objective: "Talk" });
    await say("first");

    const cursor = join(scratch(), "cursor");
    const feed = start(["replay", "--follow", "--cursor", cursor], { where });
    await eventually(() => feed.stdout.match(/said first/g)?.length).toBe(4);
    await say("second");
    await eventually(() => feed.stdout.match(/said second/g)?.length).toBe(4);
    const passed = () => JSON.parse(readFileSync(cursor, "utf8")).next.reduce((sum, it) => sum + it);
    await eventually(passed).toBe(feed.lines().length);
    await feed.stop("SIGKILL");

    await say("third");
    await ledger.append([{ type: "redaction", run: "r1", actor: "user", target: "third", why: "private" }]);
    await ledger.run("r2").agent("a").handoff({ to: "b", shape: "pipeline" });
    await appendRaw(where, [turn("r3", "first")]);
    // With no Redis it has nobody's word for where runs began.
    const alone = await command({ ...where, redis: "" }, [
      "replay",
      "--cursor",
      fileWith(readFileSync(cursor, "utf8"), "cursor"),
    ]);
    const resumed = await command(where, ["replay", "--cursor", cursor]);
    expect(alone.stdout).toBe(resumed.stdout);
    const fed = [...feed.lines(), ...resumed.lines()].sort(
      (a, b) => a.partition - b.partition || a.offset - b.offset,
    );
    const bare = ({ partition: _partition, offset: _offset, ...line }) => line;
    expect(fed.map(bare)).toEqual((await command(where, "replay")).lines().map(bare));
    expect(resumed.stdout.match(/said third/g)).toHaveLength(3);

    const narrow = fileWith(
      JSON.stringify({ ...JSON.parse(readFileSync(cursor, "utf8")), run: "a" }),
      "cursor",
    );
    expect((await command(where, ["replay", "--cursor", narrow], { status: 2 })).stderr).toMatch(
      /field "run" says that this cursor is for one run/,
    );
    const foreign = fileWith('{"ledger":"other","next":[0]}', "cursor");
    expect((await command(where, ["replay", "--cursor", foreign], { status: 2 })).stderr).toMatch(
      /cursor:1: field "ledger" names another/,
    );
  },
);
