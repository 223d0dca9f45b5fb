import { expect, test } from "vitest";
import { audit, project } from "../support/files.js";
import { observed, scenarios } from "../support/scenarios.js";

test.each(scenarios)("$name", async ({ name, events, expected }) => {
  const { lines } = project(events);
  const report = await audit(lines);
  expect(observed(name, lines, report.violations)).toEqual(expected);
  expect(report.complete).toBe(true);
  expect(project(lines).lines).toEqual(lines);
});
