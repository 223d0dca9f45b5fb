import type { Range } from "../ledger/ranges.js";
import type { RawRecord } from "../storage/log.js";

/** Notes which of a partition's records have shrunk, in log order. */
export class Shrunk {
  readonly erased: Range[] = [];
  /** The runs that have an outline. */
  readonly outlined = new Set<string>();
  erasedCount = 0;
  outlineCount = 0;

  add({ state, offset, key }: RawRecord): void {
    if (state === "outline") {
      this.outlineCount += 1;
      this.outlined.add(key ?? "");
    } else if (state === "erased") {
      this.erasedCount += 1;
      const last = this.erased.at(-1);
      if (last?.[1] === offset - 1) last[1] = offset;
      else this.erased.push([offset, offset]);
    }
  }
}
