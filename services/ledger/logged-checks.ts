// The checks of a run's drafts, and the flags that people have waived.
import type { Breach, Entry } from "./entry.js";
import type { EventOf } from "./events.js";
import { append } from "./lists.js";

export interface LoggedCheck {
  entry: Entry;
  event: EventOf<"draft.checked">;
}

export const ONLY_A_PERSON = "only a person may waive a flag, and where principals sign, one who signs";

/** Few runs have a check, so its tables are made on first use. */
export class LoggedChecks {
  private byDraft: Map<Entry, LoggedCheck[]> | undefined;
  /** By the id of each flag that a check has raised: its first waiver, if it has one. */
  private flags: Map<string, Entry | undefined> | undefined;

  add(entry: Entry, event: LoggedCheck["event"], entries: ReadonlyMap<string, Entry>): void {
    const draft = entries.get(event.draft);
    if (draft?.type !== "draft") return;
    this.byDraft ??= new Map();
    this.flags ??= new Map();
    append(this.byDraft, draft, { entry, event });
    for (const { id } of event.flags) this.flags.set(id, this.flags.get(id));
  }

  waive(entry: Entry, flag: string): Breach<"unauthorised-change"> | undefined {
    if (!entry.byPerson) return { code: "unauthorised-change", why: ONLY_A_PERSON, related: [] };
    if (this.hasRaised(flag) && !this.waiverOf(flag)) this.flags?.set(flag, entry);
    return undefined;
  }

  /** In log order. */
  of(draft: Entry): readonly LoggedCheck[] {
    return this.byDraft?.get(draft) ?? [];
  }

  hasRaised(flag: string): boolean {
    return this.flags?.has(flag) ?? false;
  }

  waiverOf(flag: string): Entry | undefined {
    return this.flags?.get(flag);
  }

  *waivers(): Generator<[flag: string, waiver: Entry]> {
    for (const [flag, waiver] of this.flags ?? []) if (waiver) yield [flag, waiver];
  }
}
