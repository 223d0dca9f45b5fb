import type { ObjectStore } from "./object-store.js";

/** As the AWS SDK reads it. */
export const s3Endpoint = (): string | undefined =>
  process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || undefined;

/** The S3 client is loaded only when it is used. */
export async function openObjectStore(address: string): Promise<ObjectStore> {
  return address.startsWith("s3://")
    ? new (await import("./s3-store.js")).S3Store(address, s3Endpoint())
    : new (await import("./folder-store.js")).FolderStore(address);
}
