/** A failure that the user can act on. The command prints its message without a stack trace. */
export class StackError extends Error {
  override readonly name = "StackError";
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}
