import { createHash } from "node:crypto";

export interface Judged {
  document: string;
  faulty: boolean;
  flagged: boolean;
}

const FOLDS = 5;
const RESAMPLES = 500;

const hashOf = (text: string): number => createHash("sha256").update(text).digest().readUInt32BE();
export const foldOf = (document: string): number => hashOf(document) % FOLDS;
/** Rules are tuned on the other three folds. */
export const isHeldOut = (document: string): boolean => foldOf(document) >= 3;
export const shareOf = <Item>(items: Item[], test: (item: Item) => unknown): number =>
  (100 * items.filter(test).length) / items.length;

export const recall = (rows: Judged[]): number =>
  shareOf(
    rows.filter(({ faulty }) => faulty),
    ({ flagged }) => flagged,
  );
export const precision = (rows: Judged[]): number =>
  shareOf(
    rows.filter(({ flagged }) => flagged),
    ({ faulty }) => faulty,
  );
export const passRate = (rows: Judged[]): number =>
  shareOf(
    rows.filter(({ faulty }) => !faulty),
    ({ flagged }) => !flagged,
  );
export const balancedAccuracy = (rows: Judged[]): number => (recall(rows) + passRate(rows)) / 2;

/** A measure with its 95% interval, from resampling whole documents. */
export function withInterval(rows: Judged[], measure: (rows: Judged[]) => number): string {
  const byDocument = new Map<string, Judged[]>();
  for (const row of rows) byDocument.set(row.document, [...(byDocument.get(row.document) ?? []), row]);
  const documents = [...byDocument.values()];
  const values = Array.from({ length: RESAMPLES }, (_, round) =>
    measure(documents.flatMap((_, at) => documents[hashOf(`${round} ${at}`) % documents.length] ?? [])),
  ).sort((a, b) => a - b);
  const [low, high] = [0.025, 0.975].map((at) => values[Math.floor(at * RESAMPLES)]?.toFixed(0));
  return `${measure(rows).toFixed(1)} (${low} to ${high})`;
}

/**
 * Picks the setting with the best mean balanced accuracy over the sets, on all rows and for each fold on the other
 * folds. `heldOut` has each row judged under the setting that its fold never saw.
 */
export function crossValidate<Row extends Omit<Judged, "flagged">, Setting>(
  sets: Row[][],
  settings: Setting[],
  flags: (row: Row, setting: Setting) => boolean,
): { best: Setting; byFold: Setting[]; heldOut: Judged[][] } {
  const fit = (fold: number | undefined): Setting => {
    const scores = settings.map((setting) =>
      sets.reduce((sum, rows) => {
        const training = rows.filter(({ document }) => foldOf(document) !== fold);
        return sum + balancedAccuracy(training.map((row) => ({ ...row, flagged: flags(row, setting) })));
      }, 0),
    );
    return settings[scores.indexOf(Math.max(...scores))] as Setting;
  };
  const byFold = Array.from({ length: FOLDS }, (_, fold) => fit(fold));
  const heldOut = sets.map((rows) =>
    rows.map((row) => {
      const fold = foldOf(row.document);
      return { ...row, flagged: flags(row, byFold[fold] as Setting) };
    }),
  );
  return { best: fit(undefined), byFold, heldOut };
}
