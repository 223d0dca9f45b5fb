// An S3-compatible store for the archive: SeaweedFS, with all its parts in one process.
import { writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { withLock } from "./lock.js";
import { address, DEFAULT_S3_PORT, freeFirstPort, HOST } from "./ports.js";
import { locate, SEAWEEDFS } from "./programs.js";
import { LocalServer } from "./server.js";
import type { Server } from "./types.js";

const BUCKET = "handoff";
/** It listens on loopback alone. */
const CREDENTIALS = { accessKeyId: "handoff", secretAccessKey: "handoff-local" };
const PORT_FLAGS = ["s3", "master", "volume", "filer"].flatMap((part) => [
  `${part}.port`,
  `${part}.port.grpc`,
]);

export interface S3 {
  readonly server: Server;
  readonly bucket: string;
  /** What the AWS SDK needs to reach it, and to look nowhere else. */
  readonly env: Readonly<Record<string, string>>;
}

export function s3Environment(port = DEFAULT_S3_PORT): S3["env"] {
  return {
    AWS_ENDPOINT_URL: `http://${address(port)}`,
    AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
  };
}

/** It answers well before it can store anything. */
async function takesWrites(port: number): Promise<boolean> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const settings = { region: "us-east-1", forcePathStyle: true, maxAttempts: 1, credentials: CREDENTIALS };
  const client = new S3Client({ ...settings, endpoint: `http://${address(port)}` });
  const limit = { abortSignal: AbortSignal.timeout(5000) };
  try {
    await client.send(new CreateBucketCommand({ Bucket: BUCKET }), limit).catch(() => {});
    await client.send(new PutObjectCommand({ Bucket: BUCKET, Key: "ready", Body: "ready" }), limit);
    return true;
  } finally {
    client.destroy();
  }
}

export async function startS3({ dir, ports }: { dir: string; ports?: "default" | "free" }): Promise<S3> {
  const program = await locate(SEAWEEDFS);
  const home = resolve(dir, "s3");
  await mkdir(home, { recursive: true });
  const port = ports === "free" ? await freeFirstPort(home) : DEFAULT_S3_PORT;
  const server = new LocalServer({
    home,
    port,
    otherPorts: PORT_FLAGS.slice(1).map((_, index) => port + 1 + index),
    prepare(dataDir) {
      const config = join(home, "identities.json");
      const credentials = [{ accessKey: CREDENTIALS.accessKeyId, secretKey: CREDENTIALS.secretAccessKey }];
      const actions = ["Admin", "Read", "Write", "List"];
      writeFileSync(config, JSON.stringify({ identities: [{ name: "handoff", credentials, actions }] }));
      const flags = {
        dir: dataDir,
        ip: HOST,
        "ip.bind": HOST,
        ...Object.fromEntries(PORT_FLAGS.map((flag, index) => [flag, port + index])),
        s3: true,
        "s3.config": config,
        "s3.port.iceberg": 0,
        "master.telemetry": false,
        // A single master would otherwise wait ten seconds to elect itself.
        "master.electionTimeout": "500ms",
        "master.heartbeatInterval": "100ms",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 100,
        "volume.preStopSeconds": 0,
      };
      return {
        program,
        args: ["server", ...Object.entries(flags).map(([flag, value]) => `-${flag}=${String(value)}`)],
      };
    },
    isReady: () => takesWrites(port),
  });
  await withLock(home, () => server.start());
  return { server, bucket: BUCKET, env: s3Environment(port) };
}
