// What the index needs of a database. One text of SQL serves both, and users' text is always a parameter.
import { LedgerError, messageOf } from "../../ledger/errors.js";

/** Every number is whole, and no text holds a NUL. */
export type Value = string | number | null;

/** In a statement with `rows`, it stands for a table of them, with the columns `column1`, `column2` and so on. */
export const ROWS = "{rows}";

export interface Statement {
  sql: string;
  /** One for each "?". */
  values?: Value[];
  /** In place of `values`. `types` has a letter for each column: "n" for a number, "t" for text. */
  rows?: { types: string; list: Value[][] };
  /** If it returns no row, the transaction is undone and rejects with `Fenced`. */
  isFence?: true;
}

export interface Dialect {
  integer: string;
  /** Text that sorts by its bytes. */
  key: string;
  /** After a table that is to be stored in the order of its primary key. */
  clustered: string;
  /** Milliseconds by the database's clock, which all its users share. */
  now: string;
  /** Before tables are made or dropped. */
  preamble: string[];
}

export interface Sql {
  readonly kind: "sqlite" | "postgres";
  /** With no password. */
  readonly address: string;
  readonly dialect: Dialect;
  read<Row extends Value[]>(statement: Statement): Promise<Row[]>;
  /** One transaction. It gives the rows of the last statement. */
  write<Row extends Value[]>(statements: Statement[]): Promise<Row[]>;
  /** Clears deleted rows out of the files. False while another process is in the way. */
  wipe?(): Promise<boolean>;
  /** Removes the files, for a database that is too damaged to be emptied. */
  discard?(): Promise<void>;
  close(): Promise<void>;
}

export const withRows = (sql: string, types: string, list: Value[][]): Statement => ({
  sql,
  rows: { types, list },
});

export const isEmpty = ({ rows }: Statement): boolean => rows?.list.length === 0;

export function unusable(address: string, cause: unknown): LedgerError {
  const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
  const hint = /malformed|not a database/.test(`${why}`) ? '; "handoff index rebuild" makes it anew' : "";
  return new LedgerError("unavailable", `the index at ${address} cannot be used: ${why}${hint}`, { cause });
}
