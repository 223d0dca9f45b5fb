// What the auditor has published. A feed can only be read whole, so a long one is read seldom.

import type { ViolationOrAdvisory } from "../../auditor/report.js";
import type { FlagRow } from "../../console/answers.js";
import { authenticate, type Checkpoint, collectFeed } from "../../evidence/checkpoint-store.js";
import type { FlagData } from "../../indexer/rows.js";
import { seldom } from "../../io/background.js";
import type { Violation } from "../../ledger/violation.js";
import type { Log } from "../../storage/log.js";

/** The code is part of it, since an advisory or `history-rewritten` may share a record with a violation. */
export const FLAG_KEY = /^(\d{1,9})-(\d{1,15})-([a-z-]+)$/;

export function flagOf(charged: ViolationOrAdvisory | FlagData): FlagRow {
  const { code, family, message, run, event, seq, actor, loggedAt } = charged;
  const key = "offset" in charged ? `${charged.partition}-${charged.offset}-${code}` : code;
  return { key, code, family, message, run, event, seq, actor, loggedAt };
}

export class Published {
  constructor(private readonly log: Log) {}

  /** The message of each `history-rewritten`. It is read from the feed, so that the alarm needs no index. */
  readonly rewritten = seldom(
    async (): Promise<string[]> =>
      [...(await this.log.published("violations")).values()].flatMap((text) => {
        const violation: Violation | undefined = text.includes("history-rewritten")
          ? JSON.parse(text)
          : undefined;
        return violation?.code === "history-rewritten" ? violation.message : [];
      }),
  );

  /** Those of this ledger that bear a good signature, under whichever key came with them. */
  readonly checkpoints = seldom(async (): Promise<Checkpoint[]> => {
    const { checkpoints } = authenticate([collectFeed(await this.log.published("checkpoints"))]);
    return checkpoints.filter(({ ledger }) => ledger === this.log.created.ledger);
  });
}

export function largestOf(checkpoints: Checkpoint[], partition: number): Checkpoint | undefined {
  return checkpoints.filter((it) => it.partition === partition).sort((a, b) => b.size - a.size)[0];
}
