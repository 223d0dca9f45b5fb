import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { cached, cachePath } from "./cache.js";
import { StackError } from "./errors.js";
import { progress } from "./progress.js";
import { run } from "./run.js";

interface Program {
  readonly binary: string;
  readonly description: string;
  readonly condaPackage: string | undefined;
  readonly debianPackage?: string;
  /** Where Debian puts it, if not on the PATH: each release has a folder here. */
  readonly releasesIn?: string;
  readonly isUsable?: (path: string) => Promise<boolean>;
}

export const JAVA: Program = {
  binary: "java",
  description: "Java 17 or later",
  condaPackage: "openjdk=21",
  debianPackage: "default-jre-headless",
  isUsable: async (java) =>
    Number(await javaProperty(java, "java.specification.version").catch(() => 0)) >= 17,
};

export const MAVEN: Program = {
  binary: "mvn",
  description: "Maven",
  condaPackage: "maven",
  debianPackage: "maven",
};

export const REDIS: Program = {
  binary: "redis-server",
  description: "Redis",
  condaPackage: "redis-server",
  debianPackage: "redis-server",
};

export const SEAWEEDFS: Program = {
  binary: "weed",
  description: "SeaweedFS",
  condaPackage: "seaweedfs=4.18",
};

export const POSTGRES: Program = {
  binary: "pg_ctl",
  description: "PostgreSQL",
  // Root runs it as another user, who cannot read root's cache.
  condaPackage: process.getuid?.() === 0 ? undefined : "postgresql",
  debianPackage: "postgresql",
  releasesIn: "/usr/lib/postgresql",
};

export async function javaProperty(java: string, name: string): Promise<string> {
  const settings = await run({ program: java, args: ["-XshowSettings:properties", "-version"] });
  const value = settings.split(` ${name} = `)[1]?.split("\n")[0];
  if (value === undefined) throw new StackError(`${java} does not report ${name}.`);
  return value.trim();
}

/** The program's path: from the PATH, else from the cache, else freshly installed. */
export async function locate(program: Program): Promise<string> {
  const path = (await usableOnPath(program)) ?? (await fromConda(program)) ?? (await fromDebian(program));
  if (path !== undefined) return path;
  const needs =
    "the stack needs java (17 or later), mvn and redis-server on the PATH, weed for S3, and pg_ctl for an index in PostgreSQL";
  throw new StackError(`Install ${program.description}: ${needs}.`);
}

function onPath(binary: string, more: string[] = []): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder !== "");
  return [...folders, ...more].map((folder) => resolve(folder, binary)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

async function usableOnPath({ binary, isUsable, releasesIn }: Program): Promise<string | undefined> {
  const releases =
    releasesIn && existsSync(releasesIn)
      ? readdirSync(releasesIn).map((it) => join(releasesIn, it, "bin"))
      : [];
  const path = onPath(binary, releases.reverse());
  return path !== undefined && (isUsable === undefined || (await isUsable(path))) ? path : undefined;
}

async function fromConda({ binary, description, condaPackage }: Program): Promise<string | undefined> {
  const name = `conda-${binary}`;
  if (!condaPackage || (!existsSync(cachePath(name)) && onPath("micromamba") === undefined)) return undefined;
  const entry = await cached(name, async (folder) => {
    progress(`Fetching ${description} from conda-forge`);
    const channel = ["--override-channels", "-c", "conda-forge"];
    await run({
      program: "micromamba",
      args: ["create", "-y", "-p", join(folder, "env"), ...channel, condaPackage],
    });
  });
  return join(entry, "env", "bin", binary);
}

async function fromDebian(program: Program): Promise<string | undefined> {
  if (!program.debianPackage || process.getuid?.() !== 0 || onPath("apt-get") === undefined) return undefined;
  progress(`Installing ${program.debianPackage} with apt-get`);
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  await run({ program: "apt-get", args: ["update"], env });
  await run({
    program: "apt-get",
    args: ["install", "-y", "--no-install-recommends", program.debianPackage],
    env,
  });
  return usableOnPath(program);
}
