// Experiments' reports. They are worked out again only after one of their runs has changed.
import { layOutPlot } from "../../analysis/qualify/plot.js";
import type { ExperimentListing, Report } from "../../analysis/qualify/report-types.js";
import { judgedArms, methodOf, remarksOn, sectionsOf, tablesOf } from "../../analysis/qualify/tables.js";
import type {
  ExperimentDetail,
  ExperimentReport,
  ExperimentRow,
  Experiments,
} from "../../console/answers.js";
import type { LedgerIndex } from "../../indexer/ledger-index.js";
import { experimentsIn } from "../../indexer/query/experiments.js";
import { runTotals } from "../../indexer/query/totals.js";
import { Background, seldom } from "../../io/background.js";
import { LedgerError } from "../../ledger/errors.js";
import { quote } from "../../ledger/names.js";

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
  /** How many events the runs of experiments had when the listings were made. */
  private asOf = 0;
  private readonly background = new Background(seldom(() => this.workOut()));

  constructor(private readonly sources: { index: LedgerIndex; runs?: string[] | undefined }) {}

  /** What there is so far, and whether that is behind the log. */
  async current(): Promise<{ listings: ExperimentListing[]; working: boolean }> {
    const working = await this.refresh();
    return { listings: this.listings, working };
  }

  async settled(): Promise<ExperimentListing[]> {
    if (await this.refresh()) await this.background.finish();
    return this.listings;
  }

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
  private refresh(): Promise<boolean> {
    return this.sources.index.nearly(async ({ done, total }) => {
      const wanted = await this.countEvents();
      if (wanted !== this.asOf) await this.background.advance();
      return wanted !== this.asOf || done < total;
    });
  }

  private async workOut(): Promise<void> {
    const { index, runs } = this.sources;
    [this.asOf, this.listings] = await index.store.inOneGeneration(
      async () => [await this.countEvents(), await experimentsIn(index.store, runs)] as const,
    );
  }

  private async countEvents(): Promise<number> {
    return (await runTotals(this.sources.index.store, undefined)).experimentEvents;
  }
}
