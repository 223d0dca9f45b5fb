// Gathers a draft's result, and lets go of each sentence's working.
import type { CheckedSentence, DraftCheck, Omission, Waiver } from "../../ledger/draft-check.js";
import type { EventOf } from "../../ledger/events.js";
import { canonicalSha256Hex } from "../../ledger/format/canonical.js";
import type { Evidence, Indexed } from "./evidence.js";
import { dropsCounterevidence, hasCounterevidence } from "./rules/data-gap.js";
import { type Examined, isStray, type Restoring, retold } from "./rules/rule.js";

type Logged = Pick<EventOf<"draft.checked">, "verdict" | "findings" | "flags">;

const verdictOf = (flags: Logged["flags"]): Logged["verdict"] =>
  flags.some(({ blocks }) => blocks) ? "block" : flags.length > 0 ? "review" : "pass";

export class Tally {
  /** The ids of the findings behind any sentence. */
  readonly used = new Set<string>();
  private readonly sentences: CheckedSentence[] = [];
  private readonly flags = new Map<string, Logged["flags"][number]>();
  private readonly told = { claim: new Set<Indexed>(), counterevidence: new Set<Indexed>() };
  private readonly waivers: ReadonlyMap<string, Waiver>;

  constructor(
    private readonly evidence: Evidence,
    waivers: Waiver[] = [],
    private readonly showsIds = false,
  ) {
    this.waivers = new Map(waivers.map((it) => [it.flag, it]));
  }

  add(examined: Examined): void {
    const { claim, support, raised, clearedBy } = examined;
    const findings = isStray(examined) ? [] : support.findings.map(({ finding }) => finding.id);
    const sentence: CheckedSentence = {
      text: claim.text,
      findings,
      flags: [],
      ...(clearedBy && { clearedBy }),
    };
    const edits: Restoring[] = [];
    for (const { code, message, blocks, edit } of new Map(raised.map((it) => [it.message, it])).values()) {
      // A logged finding never changes, so this is the same until the sentence or what it rests on is another.
      const id = canonicalSha256Hex([claim.text, findings, code, findings[0] ? message : ""]).slice(0, 20);
      this.flags.set(id, { id, code, ...((blocks || this.flags.get(id)?.blocks) && { blocks: true }) });
      const flag = { code, message, ...(this.showsIds && { id }) };
      const waiver = this.waivers.get(id);
      if (waiver) sentence.waived = [...(sentence.waived ?? []), { ...flag, by: waiver.by, why: waiver.why }];
      else sentence.flags.push(flag);
      if (edit && !waiver) edits[edit.isRewrite ? "unshift" : "push"](edit);
    }
    for (const { of, restores, apply } of edits) {
      sentence.edits ??= [];
      sentence.edits.push({
        finding: of.finding.id,
        restores,
        text: apply(sentence.edits.at(-1)?.text ?? claim.text),
      });
    }
    this.sentences.push(sentence);
    for (const id of findings) this.used.add(id);
    // Where several agents logged the same, a sentence rests on one of them and tells them all.
    const same = [...support.held].filter(
      ([{ terms, field }, holds]) => field === "claim" && holds.size >= Math.max(3, 0.8 * terms.length),
    );
    for (const { of, field } of findings[0] ? [...retold(examined), ...same.map(([it]) => it)] : []) {
      if (field === "claim" || field === "evidence") this.told.claim.add(of);
      if (field === "counterevidence" || !dropsCounterevidence(examined, of))
        this.told.counterevidence.add(of);
    }
  }

  result(): DraftCheck {
    const omitted = [...this.evidence.byId.values()].flatMap((indexed) =>
      (["claim", "counterevidence"] as const).flatMap((field): Omission[] => {
        const isDue = indexed.stands && (field === "claim" || hasCounterevidence(indexed));
        const { id, [field]: text = "" } = indexed.finding;
        return isDue && !this.told[field].has(indexed) ? [{ finding: id, field, text }] : [];
      }),
    );
    const verdict = verdictOf([...this.flags.values()].filter(({ id }) => !this.waivers.has(id)));
    return { verdict, sentences: this.sentences, ...(omitted.length > 0 && { omitted }) };
  }

  record(): Logged {
    const flags = [...this.flags.values()];
    return { verdict: verdictOf(flags), findings: [...this.used], flags };
  }
}
