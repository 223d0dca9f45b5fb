// Sets and maps of one run's entries. A seal looks at every item several times, and an index by `seq` costs a
// fraction of what hashing an object does.

interface Numbered {
  readonly seq: number;
}

export class EntryMap<Value> {
  private readonly values: (Value | undefined)[];

  /** For the entries before this `seq`. */
  constructor(before: number) {
    this.values = new Array(before).fill(undefined);
  }

  get({ seq }: Numbered): Value | undefined {
    return this.values[seq];
  }

  has({ seq }: Numbered): boolean {
    return this.values[seq] !== undefined;
  }

  set({ seq }: Numbered, value: Value | undefined): void {
    this.values[seq] = value;
  }
}

export class EntrySet extends EntryMap<true> {
  add(entry: Numbered): void {
    this.set(entry, true);
  }

  addAll(entries: readonly Numbered[]): this {
    for (const entry of entries) this.add(entry);
    return this;
  }
}
