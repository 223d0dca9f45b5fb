import {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import { LedgerError, messageOf } from "../../ledger/errors.js";
import type { ObjectStore } from "./object-store.js";

const [CONNECT_MS, SILENCE_MS] = [3000, 20_000];

type Failure = Error & { code?: string; $metadata?: { httpStatusCode?: number } };

const statusOf = (error: unknown): number | undefined => (error as Failure).$metadata?.httpStatusCode;

export class S3Store implements ObjectStore {
  private readonly client: S3Client;
  private readonly bucket: string;
  private readonly prefix: string;

  /** Credentials come from wherever the AWS SDK finds them. */
  constructor(
    readonly address: string,
    private readonly endpoint: string | undefined,
  ) {
    const [bucket = "", ...folders] = address.slice("s3://".length).split("/").filter(Boolean);
    this.bucket = bucket;
    this.prefix = folders.map((folder) => `${folder}/`).join("");
    // Its warning to Node 20 is about later versions, which package.json keeps out, and would break a service's log of JSON.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
    this.client = new S3Client({
      endpoint,
      forcePathStyle: endpoint !== undefined,
      region: process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || "us-east-1",
      followRegionRedirects: true,
      // Other servers lack Amazon's checksums, and each segment is read back and hashed in any case.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS },
    });
  }

  async get(name: string, range?: [number, number]): Promise<Buffer | undefined> {
    const Range = range && `bytes=${range[0]}-${range[0] + range[1] - 1}`;
    try {
      const { Body } = await this.client.send(new GetObjectCommand({ ...this.object(name), Range }));
      return Buffer.from((await Body?.transformToByteArray()) ?? []);
    } catch (error) {
      if ((error as Failure).name === "NoSuchKey") return undefined;
      // The range lies past the end of an object that was cut short.
      if (statusOf(error) === 416) return Buffer.alloc(0);
      throw this.failure(error, "read");
    }
  }

  async put(name: string, Body: Buffer): Promise<void> {
    await this.client
      .send(new PutObjectCommand({ ...this.object(name), Body }))
      .catch((error) => Promise.reject(this.failure(error, "written")));
  }

  create(name: string, Body: Buffer): Promise<boolean> {
    return this.client.send(new PutObjectCommand({ ...this.object(name), Body, IfNoneMatch: "*" })).then(
      () => true,
      (error) =>
        [409, 412].includes(statusOf(error) ?? 0) ? false : Promise.reject(this.failure(error, "written")),
    );
  }

  async list(folder: string): Promise<string[]> {
    const { client, bucket, prefix } = this;
    const names: string[] = [];
    try {
      for await (const page of paginateListObjectsV2(
        { client },
        { Bucket: bucket, Prefix: `${prefix}${folder}/` },
      ))
        for (const { Key = "" } of page.Contents ?? []) names.push(Key.slice(prefix.length));
    } catch (error) {
      throw this.failure(error, "read");
    }
    return names.sort();
  }

  async delete(name: string): Promise<void> {
    await this.client
      .send(new DeleteObjectCommand(this.object(name)))
      .catch((error) => Promise.reject(this.failure(error, "written")));
  }

  close(): void {
    this.client.destroy();
  }

  private object(name: string): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: this.prefix + name };
  }

  private failure(error: unknown, verb: string): LedgerError {
    const { name, code } = error as Failure;
    const isWrong =
      name === "CredentialsProviderError" || [301, 400, 401, 403, 404].includes(statusOf(error) ?? 0);
    const cause = name === "Error" ? messageOf(error) : `${name}: ${messageOf(error) || code}`;
    const server = this.endpoint && URL.canParse(this.endpoint) ? ` on ${new URL(this.endpoint).origin}` : "";
    const message = `the archive at ${this.address}${server} cannot be ${verb}: ${cause}`;
    return new LedgerError(
      isWrong && name !== "RequestTimeout" ? "invalid-setting" : "unavailable",
      message,
      { cause: error },
    );
  }
}
