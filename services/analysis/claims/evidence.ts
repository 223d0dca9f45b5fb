// The findings, cut into sentences and indexed by their terms.
import type { Finding } from "../../ledger/draft-check.js";
import { append } from "../../ledger/lists.js";
import { isSameSource, type Source, sourceIn, sourceOf } from "./citations.js";
import { sentencesOf } from "./text/sentences.js";
import { type Phrase, Reader, type Term } from "./text/terms.js";

const NEWEST = 4;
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

export const isStatement = ({ field }: Passage): boolean => field === "claim" || field === "evidence";

const pairsIn = (terms: Term[]): string[] => terms.slice(1).map(({ key }, at) => `${terms[at]?.key} ${key}`);

export class Evidence {
  readonly reader = new Reader();
  readonly byId = new Map<string, Indexed>();
  private readonly postings = new Map<string, Passage[]>();
  /** By a finding's id, the last that supersedes it. */
  readonly successors = new Map<string | undefined, Indexed>();
  /** By two terms in a row. Only a long draft against many findings needs it. */
  private pairs: Map<string, Passage[]> | undefined;
  private readonly byAddress = new Map<string, Indexed[]>();
  private readonly byWord = { all: new Map<string, Indexed[]>(), unaddressed: new Map<string, Indexed[]>() };
  private readonly cited = new Map<string, ReadonlySet<Indexed>>();

  constructor(findings: readonly Finding[]) {
    for (const [place, finding] of findings.entries()) {
      const stands = finding.status !== "disputed" && finding.status !== "superseded";
      const indexed: Indexed = { finding, place, passages: [], source: sourceOf(finding), stands };
      this.byId.set(finding.id, indexed);
      this.successors.set(finding.supersedes, indexed);
      this.addSource(indexed);
      for (const field of FIELDS) {
        const prose = (finding[field] ?? "").replace(/https?:\/\/\S+|\[\d{1,3}\]/g, " ");
        for (const text of sentencesOf(prose)) this.add({ ...this.reader.read(text), of: indexed, field });
      }
    }
  }

  private add(passage: Passage): void {
    passage.of.passages.push(passage);
    for (const key of passage.keys) append(this.postings, key, passage);
  }

  private addSource(indexed: Indexed): void {
    const { addresses = [], words = [] } = indexed.source ?? {};
    for (const address of addresses) append(this.byAddress, address, indexed);
    for (const word of words) {
      append(this.byWord.all, word, indexed);
      if (addresses.length === 0) append(this.byWord.unaddressed, word, indexed);
    }
  }

  private holdingPair(pair: string): Passage[] {
    if (!this.pairs) {
      this.pairs = new Map();
      for (const { passages } of this.byId.values())
        for (const it of passages) for (const own of pairsIn(it.terms)) append(this.pairs, own, it);
    }
    return this.pairs.get(pair) ?? [];
  }

  /**
   * Finds the passages that hold one of a sentence's keys. A key that more than `depth` hold singles out none, so for
   * it only the newest few count, beside those that the sentence cites or that hold a rarer key or a pair of its terms.
   */
  lookUp({ keys, terms }: Phrase, cited: ReadonlySet<Indexed>[], depth: number): (key: string) => Passage[] {
    const holding = (key: string): Passage[] => this.postings.get(key) ?? [];
    const known = [...keys].filter((key) => this.postings.has(key));
    if (known.every((key) => holding(key).length <= depth)) return holding;
    const lists = [...known.map(holding), ...pairsIn(terms).map((it) => this.holdingPair(it))];
    const likely = new Set<Passage>();
    for (const list of lists)
      for (const it of list.length > depth ? list.slice(-NEWEST) : list) likely.add(it);
    for (const findings of cited.filter(({ size }) => size <= depth))
      for (const { passages } of findings) for (const it of passages.slice(0, depth)) likely.add(it);
    const found = new Map<string, Passage[]>();
    for (const passage of [...likely].sort((one, other) => one.of.place - other.of.place))
      for (const key of known) if (passage.keys.has(key)) append(found, key, passage);
    return (key) => found.get(key) ?? [];
  }

  /** The finding with this id, or those that cite this source. */
  citedAs(target: string): ReadonlySet<Indexed> {
    const named = this.byId.get(target);
    if (named) return new Set([named]);
    const found = this.cited.get(target) ?? this.citing(sourceIn(target));
    this.cited.set(target, found);
    return found;
  }

  private citing(source: Source): Set<Indexed> {
    const byWord = source.addresses.length > 0 ? this.byWord.unaddressed : this.byWord.all;
    const sharing = new Set([
      ...source.addresses.flatMap((it) => this.byAddress.get(it) ?? []),
      ...[...source.words].flatMap((it) => byWord.get(it) ?? []),
    ]);
    const same = [...sharing].filter((it) => it.source && isSameSource(source, it.source));
    return new Set(same.sort((one, other) => one.place - other.place));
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
