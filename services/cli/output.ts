import { once } from "node:events";

export const EXIT = { fine: 0, found: 1, couldNotRun: 2 } as const;

/** The command ran, and said no. */
export class Refused extends Error {}

/** Users' text must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (control) => {
    return `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** A result. It waits for a slow reader, so that memory stays bounded. */
export async function print(text: string): Promise<void> {
  const shown = process.stdout.isTTY ? printable(text) : text;
  if (!process.stdout.write(`${shown}\n`)) await once(process.stdout, "drain");
}

export function warn(message: string): void {
  for (const line of printable(message).split("\n")) process.stderr.write(`handoff: ${line}\n`);
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : `${noun.replace(/(?<![aeiou])y$/, "ie")}s`}`;
}

const MOST_PROBLEMS = 20;

export function listProblems(problems: string[], noun = "problem"): string {
  const more =
    problems.length > MOST_PROBLEMS ? [`and ${plural(problems.length - MOST_PROBLEMS, `more ${noun}`)}`] : [];
  return [...problems.slice(0, MOST_PROBLEMS), ...more].join("\n");
}

/** Aborts on the first SIGTERM or SIGINT. A second ends the process at once. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"]) process.once(name, () => stopping.abort());
  return stopping.signal;
}
