// Builds release 1 from git history, with the dependencies of its own lock file.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const COMMIT = "03f5243";

export default function setUp(project) {
  const folder = mkdtempSync(join(tmpdir(), "handoff-release-1-"));
  const tearDown = () => rmSync(folder, { recursive: true, force: true });
  // What `npm run` adds would lead the inner npm back to this checkout.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(config_local_prefix|package|lifecycle)/.test(name),
    ),
  );
  try {
    const archive = join(folder, "source.tar");
    execFileSync("git", ["archive", "--output", archive, COMMIT], { cwd: project.config.root });
    execFileSync("tar", ["xf", archive], { cwd: folder });
    execFileSync("npm", ["run", "prestart"], { cwd: folder, env });
  } catch (cause) {
    tearDown();
    throw new Error(
      `release 1 (${COMMIT}) could not be built; a shallow clone needs "git fetch --unshallow"`,
      { cause },
    );
  }
  project.provide("release1", folder);
  return tearDown;
}
