// The first promise: a program written against release 1's functions, flags or routes keeps working.
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { fileWith, handoff, root, scratch, startNode } from "../support/cli.js";
import { freshLedger, startService } from "../support/ledgers.js";
import { scenarios } from "../support/scenarios.js";
import { oldHandoff, program, release1 } from "./release-1.js";

const lostFrom = (old, now) => {
  expect(old.length).toBeGreaterThan(20);
  return old.filter((it) => !now.includes(it));
};

/** Every export of every entry point, and every public member of each. */
function namesIn(release) {
  const { exports } = JSON.parse(readFileSync(join(release, "package.json"), "utf8"));
  const entries = Object.entries(exports).filter(([, target]) => target.default);
  const sourceOf = ([, target]) => join(release, target.default.replace("dist/", "").replace(/js$/, "ts"));
  const options = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, strict: true };
  const compiled = ts.createProgram(entries.map(sourceOf), options);
  const checker = compiled.getTypeChecker();
  const isPublic = ({ valueDeclaration: it }) =>
    it &&
    !(ts.getCombinedModifierFlags(it) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
    !it.getSourceFile().isDeclarationFile;
  return entries.flatMap((entry) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(compiled.getSourceFile(sourceOf(entry))))
      .flatMap((exported) => {
        const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
        const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties().filter(isPublic);
        const name = `${entry[0]} ${exported.name}`;
        return [name, ...members.map((member) => `${name}.${member.name}`)];
      }),
  );
}

async function flagsIn(release, path = []) {
  const { stdout } = await handoff([...path, "--help"], { release });
  const listed = (heading) => stdout.split(`\n${heading}:\n`)[1]?.split("\n\n")[0] ?? "";
  const flags = listed("Options").match(/(?<=^ {2}(?:-\w, )?)--[\w-]+/gm) ?? [];
  const found = flags.map((flag) => [...path, flag].join(" "));
  for (const command of listed("Commands").match(/(?<=^ {2})(?!help)[\w-]+/gm) ?? [])
    found.push(...(await flagsIn(release, [...path, command])));
  return found;
}

test("every export and member is still there", () => {
  expect(lostFrom(namesIn(release1), namesIn(root))).toEqual([]);
});

test("every command and flag is still there", async () => {
  expect(lostFrom(...(await Promise.all([flagsIn(release1), flagsIn(root)])))).toEqual([]);
});

test.each(["first-handoff", "openai-agents", "langchain", "ai-sdk"])(
  "release 1's example %s runs on this release",
  async (name) => {
    const project = scratch();
    mkdirSync(join(project, "node_modules"));
    symlinkSync(root, join(project, "node_modules/handoff-ledger"));
    for (const peer of ["ai", "langchain", "@langchain", "@openai"])
      symlinkSync(join(root, "node_modules", peer), join(project, "node_modules", peer));
    cpSync(join(release1, `examples/${name}.mjs`), join(project, "main.mjs"));
    const env = { OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false" };
    const ran = await startNode(["main.mjs"], { cwd: project, env }).done;
    expect(ran).toMatchObject({
      status: 0,
      stderr: "",
      stdout: expect.stringContaining("It fails 3 runs in 20"),
    });
  },
);

test("with a policy of release 1, project and audit print what release 1 did", async () => {
  const events = fileWith(scenarios.flatMap((it) => it.events));
  const args = ["project", events, "--policy", join(release1, "schemas/default-policy.yaml")];
  const [old, now] = await Promise.all([oldHandoff(args), handoff(args)]);
  expect(old.lines().length).toBeGreaterThan(400);
  expect(now.stdout).toBe(old.stdout);
  const audit = async (run) => (await run(["audit", "-", "--json"], { input: old.stdout })).stdout;
  expect(await audit(handoff)).toBe(await audit(oldHandoff));
});

describe("over HTTP", () => {
  const body = `
    const run = await ledger.startRun({ objective: "Ship it" });
    await run.agent("user").grant({ holder: "b", action: "deploy", resource: "prod" });
    await run.agent("a").finding({ claim: "It builds", provenance: "observed", evidence: "log" });
    await run.agent("a").handoff({ to: "b", shape: "pipeline" });
    for await (const offer of ledger.subscribe("b")) {
      await offer.accept();
      const { allowed } = await run.agent("b").authorise({ action: "deploy", resource: "prod" });
      console.log(offer.envelope.findings[0].claim, allowed);
      break;
    }`;
  const operations = [];

  test.each([
    ["this release's library works through release 1's gateway", root, release1],
    ["release 1's library works through this release's gateway, on a ledger of format 2", release1, root],
  ])("%s", async (_, client, server) => {
    const service = await startService("serve", freshLedger("embedded"), [], server);
    expect(await program(client, { ledger: service.url }, body).done).toMatchObject({
      status: 0,
      stdout: "It builds true\n",
    });
    const { paths } = await (await fetch(`${service.url}/openapi.json`)).json();
    operations.push(
      Object.entries(paths).flatMap(([path, methods]) =>
        Object.entries(methods).flatMap(([method, { parameters = [] }]) =>
          ["", ...parameters.map(({ name }) => name)].map((name) => `${method} ${path} ${name}`),
        ),
      ),
    );
    await service.stop();
  });

  test("every route and parameter is still there", () => {
    expect(lostFrom(...operations)).toEqual([]);
  });
});
