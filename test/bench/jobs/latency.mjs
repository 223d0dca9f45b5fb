// `await handoff()` on a run of 50 items, taking turns with the bare trips so that both meet the same noise.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { openLedger } from "../../../dist/services/index.js";
import { percentiles, SIDES, step, texts } from "../workload.mjs";
import { connectProducer, consume, kafkaOf } from "./bare.mjs";

const WARM_UP = 200;

async function bareTrips(where) {
  const { kafka, topic, prefix } = kafkaOf(where);
  const producer = await connectProducer(kafka);
  const redis = new Redis(where.redis);
  const arrivals = new EventEmitter();
  await consume(kafka, topic, async () => arrivals.emit("record"));
  const trip = (value) =>
    Promise.all([
      once(arrivals, "record"),
      producer.send({ topic, acks: -1, messages: [{ key: "run", value }] }),
    ]);
  const envelope = texts.join("").slice(0, 50_000);
  return async () => {
    await trip("r".repeat(100));
    await trip("s".repeat(300));
    await redis.set(`${prefix}:envelope`, envelope);
    await redis.get(`${prefix}:envelope`);
  };
}

export async function compare({ where, bare, samples }) {
  const ledger = await openLedger(where);
  const trips = await bareTrips(bare);
  const times = { ours: [], bare: [] };
  const time = async (name, work) => {
    // Both start from a quiet machine.
    await sleep(8);
    const started = performance.now();
    await work();
    times[name].push(performance.now() - started);
  };
  for (let number = 0; number < WARM_UP + samples; number += 1) {
    const side = number % 2;
    const agent = (await ledger.startRun({ objective: "Fix the issue" })).agent(SIDES[side].actor);
    await agent.constraint({ text: "Keep the public interface." });
    for (let index = side * 50; index < side * 50 + 49; index += 1) {
      const [type, fields] = step(number, index);
      await agent[type](fields);
    }
    await ledger.flush();
    await time("ours", () => agent.handoff(step(number, side * 50 + 49)[1]));
    await time("bare", trips);
  }
  return { ours: percentiles(times.ours.slice(WARM_UP)), bare: percentiles(times.bare.slice(WARM_UP)) };
}
