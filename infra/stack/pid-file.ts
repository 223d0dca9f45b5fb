import { spawnSync } from "node:child_process";
import { readIfPresent } from "./files.js";

/** A pid file's text: the pid, and the start time that tells its process from a later one with that pid. */
export function pidFileText(pid: number): string {
  return `${String(pid)}\n${startTime(pid) ?? "gone"}\n`;
}

/** The pid in the file, if the very process that it was written for still runs. */
export function livePid(file: string): number | undefined {
  const [first, started] = (readIfPresent(file) ?? "").split("\n");
  const pid = Number(first);
  if (!Number.isInteger(pid) || pid <= 0 || started === undefined) return undefined;
  return startTime(pid) === started ? pid : undefined;
}

function startTime(pid: number): string | undefined {
  // Slim Linux images have no `ps`, and macOS has no /proc.
  return process.platform === "linux" ? startTimeFromProc(pid) : startTimeFromPs(pid);
}

function startTimeFromProc(pid: number): string | undefined {
  const stat = readIfPresent(`/proc/${String(pid)}/stat`);
  if (stat === undefined) return undefined;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // In a container without an init nobody reaps a zombie. Its ports are free once its other threads end.
  if (state === "Z" && Number(threads) <= 1) return undefined;
  return [readIfPresent("/proc/sys/kernel/random/boot_id")?.trim(), ticksSinceBoot].join(" ");
}

function startTimeFromPs(pid: number): string | undefined {
  const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
  const { stdout } = spawnSync("ps", ["-o", "state=,lstart=", "-p", String(pid)], { encoding: "utf8", env });
  const [state = "", ...started] = stdout.trim().split(/\s+/);
  return state === "" || state.startsWith("Z") ? undefined : started.join(" ");
}
