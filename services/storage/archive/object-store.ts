// What the archive needs of a place to keep files. Names are ours, and hold no user's text.
export interface ObjectStore {
  readonly address: string;
  /** Undefined if it is absent. `range` gives a start and a length. */
  get(name: string, range?: [start: number, length: number]): Promise<Buffer | undefined>;
  /** Whole or not at all, and durably. */
  put(name: string, bytes: Buffer): Promise<void>;
  /** The same, but only if the name is free. Of two at once, one gets false. */
  create(name: string, bytes: Buffer): Promise<boolean>;
  /** The names that start with `folder` and a slash, in order. */
  list(folder: string): Promise<string[]>;
  delete(name: string): Promise<void>;
  close(): void;
}
