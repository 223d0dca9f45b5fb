import { randomInt } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { hasCode } from "./errors.js";
import { readIfPresent } from "./files.js";

export const HOST = "127.0.0.1";

export interface BrokerPorts {
  readonly client: number;
  readonly controller: number;
  readonly internal: number;
  readonly sasl: number;
}

export interface RedisPorts {
  readonly client: number;
  readonly bus: number;
}

/** Ports for the largest stack. A smaller one leaves some unused. */
export interface Ports {
  readonly kafka: readonly BrokerPorts[];
  readonly redis: readonly RedisPorts[];
  readonly registry: number;
}

export const DEFAULT_PORTS: Ports = {
  kafka: [19092, 19192, 19292].map(brokerPorts),
  redis: [16379, 16381, 16383].map(redisPorts),
  registry: 18081,
};

export const DEFAULT_S3_PORT = 18333;
export const DEFAULT_POSTGRES_PORT = 15432;

// Below the ephemeral range, where an outgoing connection could take the port of a stopped server.
const FREE_RANGE = { from: 20_000, to: 32_000 };
const BLOCK_SIZE = 20;

export function address(port: number): string {
  return `${HOST}:${String(port)}`;
}

export function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const listener = createServer((socket) => socket.destroy());
    listener.on("error", (error) => {
      if (hasCode(error, "EADDRINUSE")) resolve(false);
      else reject(error);
    });
    listener.listen(port, HOST, () => {
      listener.close(() => {
        resolve(true);
      });
    });
  });
}

/** The choice is kept in `dir`, because a Redis cluster stores its members' addresses with its data. */
export async function freeFirstPort(dir: string): Promise<number> {
  const file = join(dir, "first-port");
  const remembered = Number(readIfPresent(file));
  const first = remembered > 0 ? remembered : await freeBlock();
  await writeFile(file, String(first));
  return first;
}

export async function freePorts(dir: string): Promise<Ports> {
  const first = await freeFirstPort(dir);
  return {
    kafka: [first, first + 4, first + 8].map(brokerPorts),
    redis: [first + 12, first + 14, first + 16].map(redisPorts),
    registry: first + 18,
  };
}

async function freeBlock(): Promise<number> {
  for (;;) {
    const first = BLOCK_SIZE * randomInt(FREE_RANGE.from / BLOCK_SIZE, FREE_RANGE.to / BLOCK_SIZE);
    const free = await Promise.all(Array.from({ length: BLOCK_SIZE }, (_, index) => isFree(first + index)));
    if (free.every(Boolean)) return first;
  }
}

function brokerPorts(client: number): BrokerPorts {
  return { client, controller: client + 1, internal: client + 2, sasl: client + 3 };
}

function redisPorts(client: number): RedisPorts {
  return { client, bus: client + 1 };
}
