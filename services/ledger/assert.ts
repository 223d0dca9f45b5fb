/** For what the code itself guarantees, so that a broken invariant stops at its cause. Bad input gets a `LedgerError`. */
export function assert(condition: unknown, invariant: string): asserts condition {
  if (!condition) throw new Error(`broken invariant: ${invariant}`);
}
