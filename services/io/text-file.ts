// Reads text as people save it: with a byte order mark, as UTF-16, gzipped, or on standard input.
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { LedgerError, messageOf } from "../ledger/errors.js";

/** A file that must be parsed in one piece has to fit a JavaScript string. */
export const MAX_WHOLE_FILE_BYTES = 256 * 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

export function displayName(path: string): string {
  return path === "-" ? "<stdin>" : path;
}

async function* decoded(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 4) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  const from = async function* (start: number): AsyncGenerator<Buffer> {
    yield head.subarray(start);
    yield* { [Symbol.asyncIterator]: () => iterator };
  };
  const magic = head.toString("hex", 0, 3);
  if (magic.startsWith("1f8b")) {
    yield* decoded(pipeline(Readable.from(from(0)), createGunzip(), () => {}));
  } else if (magic.startsWith("fffe") || magic.startsWith("feff") || head[0] === 0 || head[1] === 0) {
    const decoder = new TextDecoder(magic.startsWith("feff") || head[0] === 0 ? "utf-16be" : "utf-16le");
    for await (const chunk of from(0)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  } else {
    yield* from(magic === "efbbbf" ? 3 : 0);
  }
}

/** The file's bytes, as UTF-8 unless the file is in an encoding that does not announce itself. */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  try {
    yield* decoded(path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 }));
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
    throw new LedgerError("invalid-input", `${displayName(path)}: cannot be read: ${cause}`, {
      cause: error,
    });
  }
}

export const NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8";

export async function readText(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    size += chunk.length;
    if (size > MAX_WHOLE_FILE_BYTES) {
      throw new LedgerError("invalid-input", `${displayName(path)}: the file is over the limit of 256 MiB`);
    }
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const text = bytes.toString();
  if (isUtf8(bytes)) return text.replace(/\r\n?/g, "\n");
  const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length;
  throw new LedgerError("invalid-input", `${displayName(path)}:${line}: ${NOT_UTF8}`);
}
