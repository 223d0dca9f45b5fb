import type { ObjectStore } from "./object-store.js";

/** The server at which this process looks for the address, as the AWS SDK reads it. A folder has none. */
export const endpointOf = (address: string): string | undefined =>
  (address.startsWith("s3://") && (process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL)) ||
  undefined;

/** The S3 client is loaded only when it is used. */
export async function openObjectStore(address: string): Promise<ObjectStore> {
  return address.startsWith("s3://")
    ? new (await import("./s3-store.js")).S3Store(address, endpointOf(address))
    : new (await import("./folder-store.js")).FolderStore(address);
}
