// What the projector keeps beside its stubs so that others need not read a partition from its start.
import type { ProjectorSaved } from "../engine/progress.js";
import type { OtherStep } from "../engine/service.js";
import { extendSpans } from "../engine/spans.js";
import { Control, type ControlState } from "../ledger/control.js";
import { formatOf } from "../ledger/format/versions.js";
import type { Range } from "../ledger/ranges.js";
import type { RunChange } from "../storage/state.js";
import { type PublisherSetup, SnapshotPublisher } from "./snapshots/publisher.js";

export class LogIndex {
  private others: Range[] = [];
  private format = 1;
  private isUnsaved = false;
  private publisher: SnapshotPublisher | undefined;

  constructor(
    private readonly setup: PublisherSetup,
    private saved: ProjectorSaved = {},
  ) {}

  start(offset: number, stopped: AbortSignal, control: ControlState): void {
    // Nothing is known of the records that were passed under format 1.
    this.others = this.saved.others ?? (offset > 0 ? [[0, offset - 1]] : []);
    this.format = new Control(control).format;
    this.publisher = new SnapshotPublisher(this.setup, offset, this.saved.published, stopped);
  }

  other(step: OtherStep): void {
    if (step.kind === "erased") return;
    extendSpans(this.others, step.record.offset, 1);
    this.isUnsaved = true;
    if (step.kind === "control" && step.result.status === "taken" && step.event.type === "policy.adopted")
      this.format = formatOf(step.event.policy);
  }

  committed(runs: RunChange[]): void {
    for (const { run } of runs) this.publisher?.noteChange(run);
  }

  /** Nothing where what is stored stands. */
  save(): ProjectorSaved | undefined {
    const { published } = this.publisher ?? {};
    if (this.format < 2 || (!this.isUnsaved && published === this.saved.published)) return undefined;
    this.isUnsaved = false;
    this.saved = { others: this.others, published };
    return this.saved;
  }

  tick(offset: number): void {
    if (this.format >= 2) this.publisher?.tick(offset);
    else this.publisher?.forgetChanges(offset);
  }
}
