import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { javaProperty, locate, MAVEN } from "./programs.js";
import { run } from "./run.js";
import { writeSystemTrustStore } from "./trust-store.js";

interface Download {
  readonly java: string;
  /** As `group:artifact:version`. */
  readonly dependencies?: readonly string[];
  readonly goal: readonly string[];
  readonly into: string;
}

/** Runs a goal of Maven's dependency plugin, leaving only its output behind. */
export async function mavenDownload({ java, dependencies = [], goal, into }: Download): Promise<void> {
  const program = await locate(MAVEN);
  const cwd = join(into, "maven");
  await mkdir(cwd);
  await writeFile(join(cwd, "pom.xml"), pom(dependencies));

  // A private repository, because Maven does not guard the shared one against concurrent downloads.
  const args = ["-B", "-U", "-ntp", "-Dmaven.repo.local=repository", `-DoutputDirectory=${into}`, ...goal];
  const env = { JAVA_HOME: await javaProperty(java, "java.home") };
  try {
    await run({ program, args, cwd, env });
  } catch (error) {
    // A JDK from conda-forge has its own authorities, so it rejects a mirror that only the system trusts.
    // Maven reports that as a missing plugin, which is why any failure earns this second try.
    if (!(await writeSystemTrustStore(join(cwd, "system.jks")))) throw error;
    const MAVEN_OPTS = `-Djavax.net.ssl.trustStore=system.jks ${process.env.MAVEN_OPTS ?? ""}`;
    await run({ program, args, cwd, env: { ...env, MAVEN_OPTS } });
  }
  await rm(cwd, { recursive: true });
}

function pom(dependencies: readonly string[]): string {
  const listed = dependencies.map((name) => `<dependency>${coordinates(name)}</dependency>`).join("");
  const self = coordinates("handoff-ledger:stack:1");
  return `<project><modelVersion>4.0.0</modelVersion>${self}<dependencies>${listed}</dependencies></project>\n`;
}

function coordinates(name: string): string {
  return name.replace(
    /^(.+):(.+):(.+)$/,
    "<groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version>",
  );
}
