// The findings, cut into sentences and indexed by their terms.
import type { Finding } from "../../ledger/draft-check.js";
import { isSameSource, type Source, sourceIn, sourceOf } from "./citations.js";
import { sentencesOf } from "./text/sentences.js";
import { type Phrase, Reader } from "./text/terms.js";

const FIELDS = ["claim", "evidence", "scope", "counterevidence", "citation"] as const;

export interface Passage extends Phrase {
  of: Indexed;
  field: (typeof FIELDS)[number];
}

export interface Indexed {
  finding: Finding;
  /** Its place among the findings. */
  place: number;
  passages: Passage[];
  source: Source | undefined;
  /** Neither disputed nor superseded. */
  stands: boolean;
}

export const fieldOf = ({ passages }: Indexed, field: Passage["field"]): Passage[] =>
  passages.filter((passage) => passage.field === field);

export class Evidence {
  readonly reader = new Reader();
  readonly byId = new Map<string, Indexed>();
  private readonly postings = new Map<string, Passage[]>();
  private readonly cited = new Map<string, Indexed[]>();

  constructor(findings: readonly Finding[]) {
    for (const [place, finding] of findings.entries()) {
      const stands = finding.status !== "disputed" && finding.status !== "superseded";
      const indexed: Indexed = { finding, place, passages: [], source: sourceOf(finding), stands };
      this.byId.set(finding.id, indexed);
      for (const field of FIELDS) {
        const prose = (finding[field] ?? "").replace(/https?:\/\/\S+|\[\d{1,3}\]/g, " ");
        for (const text of sentencesOf(prose)) this.add({ ...this.reader.read(text), of: indexed, field });
      }
    }
  }

  private add(passage: Passage): void {
    passage.of.passages.push(passage);
    for (const key of passage.keys) {
      const list = this.postings.get(key);
      if (list) list.push(passage);
      else this.postings.set(key, [passage]);
    }
  }

  holding(key: string): readonly Passage[] {
    return this.postings.get(key) ?? [];
  }

  /** The finding with this id, or those that cite this source. */
  citedAs(target: string): Indexed[] {
    const named = this.byId.get(target);
    if (named) return [named];
    const source = sourceIn(target);
    const found =
      this.cited.get(target) ??
      [...this.byId.values()].filter((it) => it.source && isSameSource(source, it.source));
    this.cited.set(target, found);
    return found;
  }

  /**
   * How many sources stand behind these findings, however many agents logged them. One that cites nothing has
   * the sources of those that it is based on, and all that are left with none count as one.
   */
  countSources(findings: Iterable<Indexed>, enough: number): number {
    const sources: Source[] = [];
    const reached = new Set(findings);
    for (const { source, finding } of reached) {
      if (!source) {
        for (const id of finding.basedOn ?? []) {
          const basis = this.byId.get(id);
          if (basis) reached.add(basis);
        }
      } else if (!sources.some((known) => isSameSource(known, source))) sources.push(source);
      if (sources.length >= enough) break;
    }
    return Math.max(1, sources.length);
  }
}
