// What the console's routes read from. None of it touches the ledger until someone opens a page.

import { FleetIndex } from "../../catalog/fleet-index.js";
import { LedgerError } from "../../ledger/errors.js";
import type { Backend } from "../../storage/backend.js";
import { ExperimentReports } from "./experiments.js";
import { Proofs } from "./proofs.js";
import { Published } from "./published.js";
import { Stories } from "./stories.js";

export class ConsoleSources {
  readonly fleetIndex: FleetIndex;
  readonly stories: Stories;
  readonly published: Published;
  readonly proofs: Proofs;
  readonly experiments: ExperimentReports;
  private readonly closing = new AbortController();

  constructor(readonly backend: Backend) {
    const { log } = backend;
    const closed = this.closing.signal;
    this.fleetIndex = new FleetIndex(log, closed);
    this.experiments = new ExperimentReports(log, this.fleetIndex);
    this.stories = new Stories(backend);
    this.published = new Published(log);
    this.proofs = new Proofs({ log, published: this.published, closed });
  }

  close(): void {
    this.closing.abort(new LedgerError("closed", "the gateway is stopping"));
  }
}
