const REDRAW_MS = 100;

export interface Progress {
  show(done: number, total: number): void;
  clear(): void;
}

const asCount = (done: number, total: number): string =>
  `${done.toLocaleString("en")} of ${total.toLocaleString("en")}`;

/** One line on standard error that redraws itself. Off a terminal it shows nothing. */
export function progressLine(label: string, describe = asCount): Progress {
  let drawnAt = Date.now();
  const draw = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  };
  return {
    show(done, total) {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      draw(`${label}: ${describe(done, total)}`);
    },
    clear: () => draw(""),
  };
}

/** Shows a percentage, or the count alone where the total is not known, and clears it however `work` ends. */
export async function withProgress<Result>(
  label: string,
  work: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const progress = progressLine(label, (done, total) =>
    Number.isFinite(total) ? `${Math.floor((100 * done) / total)}%` : done.toLocaleString("en"),
  );
  try {
    return await work(progress);
  } finally {
    progress.clear();
  }
}
