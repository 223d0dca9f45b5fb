/** Standard output is kept for results, so that a shell can evaluate it. */
export function progress(message: string): void {
  process.stderr.write(`${message}\n`);
}
