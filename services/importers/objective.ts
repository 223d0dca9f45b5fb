const OBJECTIVE_LENGTH = 500;

/** A prompt as an objective or a label. The whole of it stands in a turn. */
export function shortened(text: string): string {
  const trimmed = text.trim();
  return trimmed.length > OBJECTIVE_LENGTH ? `${trimmed.slice(0, OBJECTIVE_LENGTH - 1)}…` : trimmed;
}
