// The commands of one commit script. All but their large values travel as one argument, since a managed Redis may allow under 4,000.
import type { Word } from "./link.js";

/** Lua cannot unpack 8,000 words. */
const WORDS_AT_ONCE = 2000;
const LENGTH_BYTES = 4;
/** From this size on, packing a value costs more than an argument of its own. Both sides would copy it again. */
const LARGE_BYTES = 8192;
const MOST_LARGE = 2000;

/**
 * Frees buffers that nothing will read again. Those that waited for Redis are old by now, and V8 would otherwise
 * mark the whole heap for each 64 MiB of them. Their memory passes to new owners, which die young.
 */
export function discard(buffers: Buffer[]): void {
  const whole = buffers.filter(({ length, buffer }) => length >= LARGE_BYTES && length === buffer.byteLength);
  const transfer = whole.map(({ buffer }) => buffer as ArrayBuffer);
  if (transfer.length > 0) structuredClone(transfer, { transfer });
}

export class Commands {
  words = 0;
  private bytes = 0;
  private readonly commands: { words: (string | Buffer)[]; endsApart: boolean }[] = [];
  private readonly large: Buffer[] = [];

  add(...command: Word[]): void {
    const words = command.map((word) => (typeof word === "number" ? `${word}` : word));
    const last = words.at(-1);
    const endsApart = Buffer.isBuffer(last) && last.length >= LARGE_BYTES && this.large.length < MOST_LARGE;
    if (endsApart) this.large.push(words.pop() as Buffer);
    this.commands.push({ words, endsApart });
    this.words += command.length;
    this.bytes += words.reduce((sum, word) => sum + LENGTH_BYTES + Buffer.byteLength(word), LENGTH_BYTES);
  }

  /** As few commands as can take all of `rest`, each of which starts with `head`. */
  addMany(head: Word[], rest: Word[]): void {
    for (let start = 0; start < rest.length; start += WORDS_AT_ONCE) {
      this.add(...head, ...rest.slice(start, start + WORDS_AT_ONCE));
    }
  }

  /** Each command behind its number of words, and each word behind its length. A negative number says that the next large value ends it. */
  pack(): Buffer[] {
    const packed = Buffer.allocUnsafe(this.bytes);
    let position = 0;
    for (const { words, endsApart } of this.commands) {
      position = packed.writeInt32BE(endsApart ? -words.length : words.length, position);
      for (const word of words) {
        const start = position + LENGTH_BYTES;
        const length = typeof word === "string" ? packed.write(word, start) : word.copy(packed, start);
        position = packed.writeUInt32BE(length, position) + length;
      }
    }
    return [packed, ...this.large];
  }
}
