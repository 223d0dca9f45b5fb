import { expect, test } from "vitest";
import { buildProgram } from "../../services/cli/program.js";
import { csvReport } from "../../services/cli/reports/csv.js";
import { htmlReport } from "../../services/cli/reports/html.js";
import { fileWith, handoff } from "../support/cli.js";
import { audit } from "../support/files.js";

const action = (fields) => ({ type: "action", run: "r", actor: "a", action: "x", resource: "y", ...fields });

test("no cell can become a formula, whatever the spreadsheet splits on", async () => {
  const names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1', "a\n=1", "＝1"];
  const csv = csvReport(await audit(names.map((name) => action({ id: name, resource: name }))));
  expect(csv.match(/^violation,no-authority,/gm)).toHaveLength(names.length);
  expect(csv).toContain(`,"'=1+1",`);
  expect(csv).not.toMatch(/(^|[,;\t\r\n])[ "]*[=+\-@＝]/);
  expect(csv).toMatch(/^gap,.*\nsummary,incomplete,/m);
});

test("the page holds names as text, and says when the audit is not complete", async () => {
  const markup = '<img src=x onerror="alert(1)">';
  const report = await audit([action({ run: markup, id: markup, actor: markup })]);
  const page = htmlReport(report, { source: `</title>${markup}`, madeAt: new Date(0) });
  expect(page).toContain("&#60;img src=x");
  expect(page).not.toMatch(/<img|<script|<link|https?:/);
  expect(page).toContain("The audit is not complete");
});

test("a date takes in its whole day, and a file's run is judged from its start", async () => {
  const file = fileWith([
    { type: "run.started", run: "r", actor: "user", objective: "o", time: "2026-03-01T09:00:00Z" },
    { type: "grant", run: "r", actor: "user", holder: "a", action: "x", resource: "y" },
    action({ id: "before", action: "z" }),
    action({ id: "allowed", time: "2026-03-02T00:00:00Z" }),
    action({ id: "late", action: "z", time: "2026-03-02T23:59:59Z" }),
    action({ id: "after", action: "z", time: "2026-03-03T00:00:00Z" }),
    action({ run: "other", time: "2026-03-02T12:00:00Z" }),
  ]);
  const scope = ["--run", "r", "--since", "2026-03-02", "--until", "2026-03-02"];
  const [{ events, complete, violations }] = (await handoff(["audit", file, "--json", ...scope])).lines();
  expect([events, complete, violations.map(({ event }) => event)]).toEqual([2, true, ["late"]]);
});

test.each([
  [["audit", "--since", "03/02/2026"], "Give a date"],
  [["audit", "--since", "2026-02-30"], "Give a date"],
  [["audit", "--since", "2026-03-02T09:00"], "with its zone"],
  [["replay", "--since", "1h", "--until", "2h"], "later than --until"],
  [["replay", "--diff"], "go together"],
  [["audit", "--follow", "--until", "now"], "cannot be used with"],
  [["audit", "--follow", "--format", "html"], "not html"],
])("%s is refused", async (args, message) => {
  const program = buildProgram();
  for (const command of program.commands) command.configureOutput({ writeErr() {} });
  await expect(program.parseAsync(args, { from: "user" })).rejects.toThrow(message);
});
