// A built service in a process of its own, with its CPU time and memory as Linux counts them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { until } from "../rig.mjs";

const CLI = fileURLToPath(new URL("../../../dist/services/cli/main.js", import.meta.url));

const HOUR_MS = 3_600_000;

/** Runs `work` once the service has caught up. */
export async function whileServing(name, where, work) {
  const flags = Object.entries({ ...where, port: 0 }).flatMap(([flag, value]) => [`--${flag}`, `${value}`]);
  const child = spawn(process.execPath, [CLI, name, ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  let [log, since] = ["", performance.now()];
  child.stderr.on("data", (text) => {
    // Joining a consumer group takes seconds, in which no work is done.
    if (/"(assigned|started)"/.test(text)) since = performance.now();
    log = log.length < 20_000 ? log + text : log.slice(0, 10_000) + text;
  });
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  try {
    const url = await until(
      async () => {
        if ((child.exitCode ?? child.signalCode) !== null) throw new Error(log);
        const address = `http://127.0.0.1:${/"port":(\d+)/.exec(log)?.[1]}`;
        return URL.canParse(address) && (await fetch(`${address}/readyz`).catch(() => ({}))).ok && address;
      },
      50,
      HOUR_MS,
    );
    return await work({
      url,
      workingSeconds: (performance.now() - since) / 1000,
      peakMb: () => Number(/VmHWM:\s*(\d+)/.exec(proc("status"))[1]) / 1024,
      cpuSeconds() {
        const [user, system] = proc("stat").split(" ").slice(13, 15).map(Number);
        return (user + system) / 100;
      },
    });
  } finally {
    child.kill();
    await closed;
  }
}
