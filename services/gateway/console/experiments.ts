// Experiments' reports. They are worked out again only after one of their runs has changed.
import { layOutPlot } from "../../analysis/qualify/plot.js";
import { listExperiments } from "../../analysis/qualify/report.js";
import type { ExperimentListing, Report } from "../../analysis/qualify/report-types.js";
import { judgedArms, methodOf, remarksOn, sectionsOf, tablesOf } from "../../analysis/qualify/tables.js";
import type { FleetIndex } from "../../catalog/fleet-index.js";
import type {
  ExperimentDetail,
  ExperimentReport,
  ExperimentRow,
  Experiments,
} from "../../console/answers.js";
import { Background, seldom } from "../../io/background.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";
import type { Log } from "../../storage/log.js";

function rowOf({ report, ...listing }: ExperimentListing): ExperimentRow {
  return { ...listing, verdict: report?.verdict ?? null };
}

function laidOut(report: Report): ExperimentReport {
  return {
    verdicts: judgedArms(report).map(({ arm, verdict, reasons }) => ({ arm, verdict, reasons })),
    policy: report.policy,
    remarks: remarksOn(report),
    method: methodOf(report),
    sections: sectionsOf(report).map((section) => ({
      title: section.title,
      plot: layOutPlot(section),
      ...tablesOf(section, report.control),
    })),
  };
}

export class ExperimentReports {
  private listings: ExperimentListing[] = [];
  private wanted = { runs: new Set<string>(), events: 0 };
  private asOf = 0;
  private readonly background = new Background(seldom(() => this.workOut()));

  constructor(
    private readonly log: Log,
    private readonly fleetIndex: FleetIndex,
  ) {}

  async list(): Promise<Experiments> {
    return { working: await this.refresh(), rows: this.listings.map(rowOf) };
  }

  async detail(name: string): Promise<ExperimentDetail> {
    const working = await this.refresh();
    const listing = this.listings.find(({ experiment }) => experiment === name);
    if (!listing && !working) throw new LedgerError("not-found", `there is no experiment ${quote(name)}`);
    return {
      working,
      row: listing && rowOf(listing),
      report: listing?.report ? laidOut(listing.report) : undefined,
    };
  }

  /** Whether the listings are behind the log. */
  private async refresh(): Promise<boolean> {
    const { totals, reading } = await this.fleetIndex.look();
    if (reading) return true;
    this.wanted = totals.experiments;
    if (this.wanted.events !== this.asOf) await this.background.advance();
    return this.wanted.events !== this.asOf;
  }

  private async workOut(): Promise<void> {
    const { runs, events } = this.wanted;
    this.listings = await listExperiments(this.log, [...runs]);
    this.asOf = events;
  }
}
