// Writes an evidence bundle. A failure leaves nothing behind, and the ledger is only read.
import { randomUUID } from "node:crypto";
import { appendFile, mkdir, readdir, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type ScanRange, scanRanges } from "../engine/scan.js";
import { Control } from "../ledger/control.js";
import { LedgerError, messageOf } from "../ledger/errors.js";
import { ERASED_TYPE } from "../ledger/file-fold.js";
import { foldRecord } from "../ledger/fold.js";
import { signNote } from "../ledger/format/note.js";
import type { Signer } from "../ledger/format/signature.js";
import { quote } from "../ledger/names.js";
import { hasWindow, isoTime } from "../ledger/scope.js";
import type { Violation } from "../ledger/violation.js";
import type { Log } from "../storage/log.js";
import { BUNDLE, LinesDigest, manifestStatement, policyFile, toBase64 } from "./bundle-format.js";
import { PartitionLines } from "./bundle-lines.js";
import { type Checkpoint, fileCheckpoint } from "./checkpoint-store.js";
import { replacedLedgers } from "./partition-tree.js";
import { type Selection, select } from "./selection.js";
import { unwarranted } from "./unwarranted.js";
import type { Progress } from "./verify-log.js";

export interface ExportOrder extends Selection {
  out: string;
  signer: Signer;
  /** Those published so far, which the fresh one must not contradict. */
  checkpoints: Checkpoint[];
  progress?: Progress;
}

/** With violations, nothing was written. */
export interface Exported {
  records: number;
  /** How many of them were erased. */
  gaps: number;
  violations: Violation[];
}

class BundleWriter {
  records = 0;
  gaps = 0;
  readonly violations: Violation[];
  private foundRun = false;
  private readonly partitions: object[] = [];
  private readonly digests = { events: new LinesDigest(), proofs: new LinesDigest() };

  constructor(
    private readonly log: Log,
    private readonly order: ExportOrder,
    private readonly folder: string,
  ) {
    this.violations = replacedLedgers(log.created.ledger, order.checkpoints);
  }

  async addPartition(range: ScanRange, total: number): Promise<void> {
    const { log } = this;
    const { checkpoints, signer, progress } = this.order;
    const lines = new PartitionLines(log, await select(log, range, this.order), checkpoints);
    const control = new Control();
    let isUnsettled = false;
    for await (const batch of lines.batches()) {
      for (const { record, line } of batch) {
        foldRecord(control, record);
        this.foundRun ||= record.key !== null;
        if (line.type !== ERASED_TYPE || line.run !== undefined) continue;
        this.gaps += 1;
        isUnsettled ||= line.warrant === undefined;
      }
      await this.append(
        "events",
        batch.map(({ line }) => line),
      );
      await this.append(
        "proofs",
        batch.map(({ proof }) => proof),
      );
      this.records += batch.length;
      progress?.(this.records, total);
    }
    const { head, shortfall, contradiction } = lines.tree;
    const bare = shortfall ?? contradiction ?? (await unwarranted(log, lines.tree, range.end));
    const fault = shortfall ?? contradiction ?? (bare && (await unwarranted(log, lines.tree)));
    if (fault) this.violations.push(fault);
    if (this.violations.length > 0) return;
    if (bare || isUnsettled)
      throw new LedgerError(
        "unavailable",
        `an erasure in partition ${range.partition} is under way, so nothing was exported; try again once an archiver or "handoff erase" has finished it`,
      );
    for (const { record } of control.state.adoptions) {
      const [name, text] = policyFile(record);
      await writeFile(join(this.folder, BUNDLE.policies, name), text);
    }
    await fileCheckpoint(join(this.folder, BUNDLE.checkpoints), head, signer);
    const { partition, size, root } = head;
    this.partitions.push({ partition, size, root: toBase64(root), earlier: lines.earlier });
  }

  async seal(): Promise<void> {
    const { run, label, since, until, signer } = this.order;
    const isSelection = label !== undefined || hasWindow(this.order);
    if (run !== undefined && !this.foundRun && !isSelection)
      throw new LedgerError("not-found", `there is no run ${quote(run)}`);
    if (isSelection && !this.foundRun)
      throw new LedgerError(
        "not-found",
        `no run ${label === undefined ? "" : "with that label "}has a record${hasWindow(this.order) ? " in that period" : ""}`,
      );
    const manifest = {
      bundle: isSelection ? 2 : 1,
      ledger: this.log.created.ledger,
      run,
      selection: isSelection
        ? { label: label?.join("="), since: isoTime(since), until: isoTime(until) }
        : undefined,
      exportedAt: new Date().toISOString(),
      signer: signer.verifierKey,
      events: this.digests.events.finish(),
      proofs: this.digests.proofs.finish(),
      partitions: this.partitions,
    };
    const text = `${JSON.stringify(manifest, null, 2)}\n`;
    await writeFile(join(this.folder, BUNDLE.manifest), text);
    await writeFile(join(this.folder, BUNDLE.signature), signNote(manifestStatement(text), signer));
  }

  private append(file: "events" | "proofs", values: object[]): Promise<void> {
    const lines = values.map((value) => JSON.stringify(value));
    for (const line of lines) this.digests[file].add(line);
    return appendFile(join(this.folder, BUNDLE[file]), lines.map((line) => `${line}\n`).join(""));
  }
}

export async function exportBundle(log: Log, order: ExportOrder): Promise<Exported> {
  const { out } = order;
  // Inside the folder, which may be a mount point or the only place that can be written.
  const draft = join(out, `.draft-${randomUUID()}`);
  let made: string | undefined;
  try {
    made = await mkdir(out, { recursive: true });
    if ((await readdir(out)).length > 0)
      throw new LedgerError("invalid-input", `${out}: the folder is not empty`);
    await mkdir(join(draft, BUNDLE.policies), { recursive: true });
    const writer = new BundleWriter(log, order, draft);
    const ranges = await scanRanges(log, order.run);
    const total = ranges.reduce((sum, { end }) => sum + end, 0);
    for (const range of ranges) await writer.addPartition(range, total);
    if (writer.violations.length === 0) {
      await writer.seal();
      const last = BUNDLE.signature;
      const names = Object.values(BUNDLE).filter((name) => name !== last);
      for (const name of [...names, last]) await rename(join(draft, name), join(out, name));
    }
    return { records: writer.records, gaps: writer.gaps, violations: writer.violations };
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new LedgerError("invalid-input", `${out}: cannot be written: ${messageOf(error)}`);
  } finally {
    await rm(draft, { recursive: true, force: true }).catch(() => {});
    // This fails, as it should, once the bundle is in it.
    if (made) await rmdir(out).catch(() => {});
  }
}
