// A built service in a process of its own, with its CPU time and memory as Linux counts them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { until } from "../rig.mjs";

const CLI = fileURLToPath(new URL("../../../dist/services/cli/main.js", import.meta.url));

/** Runs `work` once the service has caught up. */
export async function whileServing(name, where, work) {
  const flags = Object.entries({ ...where, port: 0 }).flatMap(([flag, value]) => [`--${flag}`, `${value}`]);
  const child = spawn(process.execPath, [CLI, name, ...flags], { stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  try {
    const url = await until(async () => {
      if (child.exitCode !== null) throw new Error(log);
      const address = /"url":"(.*?)\/console/.exec(log)?.[1];
      return address && (await fetch(`${address}/readyz`)).ok && address;
    }, 500);
    return await work({
      url,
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
