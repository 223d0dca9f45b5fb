import { randomUUID } from "node:crypto";
import { link, mkdir, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { ObjectStore } from "./object-store.js";

const MISCONFIGURED = ["EACCES", "EPERM", "ENOTDIR", "EEXIST", "EROFS", "EISDIR", "ENAMETOOLONG"];

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

async function readPart(path: string, [position, length]: [number, number]): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(length), position });
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

export class FolderStore implements ObjectStore {
  constructor(
    readonly address: string,
    private readonly noun = "archive",
  ) {}

  get(name: string, range?: [number, number]): Promise<Buffer | undefined> {
    const path = join(this.address, name);
    return (range ? readPart(path, range) : readFile(path)).catch((error) => this.absent(error, undefined));
  }

  async put(name: string, bytes: Buffer): Promise<void> {
    await this.write(name, bytes, (draft, path) => rename(draft, path).then(() => true));
  }

  /** A link fails if the name exists. */
  create(name: string, bytes: Buffer): Promise<boolean> {
    const isTaken = (error: unknown) =>
      ["EEXIST", "ENOENT"].includes(codeOf(error)) ? false : Promise.reject(error);
    return this.write(name, bytes, (draft, path) => link(draft, path).then(() => true, isTaken));
  }

  async list(folder: string): Promise<string[]> {
    const names = await readdir(join(this.address, folder)).catch((error) =>
      this.absent<string[]>(error, []),
    );
    return names.sort().map((name) => `${folder}/${name}`);
  }

  delete(name: string): Promise<void> {
    return rm(join(this.address, name), { force: true }).catch((error) => this.absent(error, undefined));
  }

  close(): void {}

  /** A draft's name starts with the object's, so whatever sweeps up the one also takes the other. */
  private async write(
    name: string,
    bytes: Buffer,
    place: (draft: string, path: string) => Promise<boolean>,
  ): Promise<boolean> {
    const path = join(this.address, name);
    const draft = `${path}.${randomUUID()}.tmp`;
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(draft, bytes, { flush: true });
      const isPlaced = await place(draft, path);
      const folder = await open(dirname(path));
      await folder.sync().finally(() => folder.close());
      return isPlaced;
    } catch (error) {
      throw this.failure(error, "written");
    } finally {
      await rm(draft, { force: true }).catch(() => {});
    }
  }

  private absent<Result>(error: unknown, result: Result): Result {
    if (codeOf(error) === "ENOENT") return result;
    throw this.failure(error, "read");
  }

  private failure(error: unknown, verb: string): LedgerError {
    const code = MISCONFIGURED.includes(codeOf(error)) ? "invalid-setting" : "unavailable";
    return new LedgerError(
      code,
      `the ${this.noun} in ${this.address} cannot be ${verb}: ${messageOf(error)}`,
      { cause: error },
    );
  }
}
