const REDRAW_MS = 100;

/** One line on standard error that redraws itself. Off a terminal it shows nothing. */
export function progressLine(label: string): { show(done: number, total: number): void; clear(): void } {
  let drawnAt = Date.now();
  const draw = (text: string): void => {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
  };
  return {
    show(done, total) {
      if (Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      draw(`${label}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`);
    },
    clear: () => draw(""),
  };
}
