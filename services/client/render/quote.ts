// Whatever a writer wrote is fenced or set as code, so that it cannot pass for the ledger's words.

function ticksFor(text: string, least: number): string {
  let longest = least - 1;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return "`".repeat(longest + 1);
}

/** The fence is longer than any in the text, so the text cannot close it. */
export function fence(text: string, limit = Number.POSITIVE_INFINITY): string {
  const shown = text.slice(0, limit).toWellFormed();
  const ticks = ticksFor(shown, 3);
  const rest = text.length > limit ? `\n(${text.length - limit} more characters)` : "";
  return `${ticks}\n${shown}\n${ticks}${rest}`;
}

export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, " ");
}

export function code(name: string): string {
  const line = oneLine(name) === name ? name.toWellFormed() : oneLine(JSON.stringify(name));
  const ticks = ticksFor(line, 1);
  return ticks.length > 1 || line === "" ? `${ticks} ${line} ${ticks}` : ticks + line + ticks;
}
