// A run that goes wrong: a warning is lost on the way, and a summary invents an approval.
import { readFileSync } from "node:fs";
import { parseLines } from "./scenarios.js";

const events = parseLines(readFileSync(new URL("../../examples/incident.jsonl", import.meta.url), "utf8"));

export const WARNING = events.find(({ id }) => id === "warning").claim;

export const incident = (run = "incident") => structuredClone(events).map((event) => ({ ...event, run }));
