import { createRequire } from "node:module";

const murmur2 = createRequire(import.meta.url)("kafkajs/src/producer/partitioners/default/murmur2") as (
  key: string,
) => number;

/** A run's partition, as Java's producer picks it. */
export const homeOf = (run: string, partitions: number): number => (murmur2(run) & 0x7fffffff) % partitions;
