// A rate, with the CPU time that each event cost.
import { readFileSync } from "node:fs";

/** Of this process's children that have ended, start-up included. */
function childrensCpuSeconds() {
  const [user, system] = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ").slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** `work` gives `{ rate, events }`. The cost is that of the processes that it runs, and of these services meanwhile. */
export async function costed(work, ...services) {
  const used = () => services.reduce((sum, it) => sum + it.cpuSeconds(), childrensCpuSeconds());
  const before = used();
  const result = await work();
  return { ...result, cpu: (used() - before) / result.events };
}

export function ratesAndCosts(figures) {
  const each = (field) =>
    Object.fromEntries(Object.entries(figures).map(([name, it]) => [name, it?.[field]]));
  return { eventsPerSecond: each("rate"), cpuSecondsPerEvent: each("cpu") };
}
