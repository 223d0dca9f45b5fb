// A route is described once. The server checks requests by that description, and the OpenAPI document is made from it.
import { z } from "zod";
import type { DirectConnection } from "../client/direct/connection.js";
import type { Exchange } from "../client/exchange.js";
import type { Role } from "../client/http/access.js";
import type { LedgerIndex } from "../indexer/ledger-index.js";
import { LedgerError } from "../ledger/errors.js";
import { name } from "../ledger/fields.js";
import type { JsonObject } from "../ledger/format/canonical.js";
import { describeProblem, problemsIn } from "../ledger/problems.js";
import type { TraceIntake } from "../traces/intake.js";
import type { ConsoleSources } from "./console/sources.js";
import type { Failure } from "./failures.js";
import type { InboxCursors } from "./inbox-cursors.js";
import type { Steps } from "./steps/steps.js";
import type { Caller } from "./tokens.js";

/** What the routes share. */
export interface RouteContext {
  connection: DirectConnection;
  exchange: Exchange;
  cursors: InboxCursors;
  index: LedgerIndex;
  steps: Steps;
  console: ConsoleSources;
  traces: TraceIntake;
}

/** A body as it travels. */
export interface Encoded {
  type: string;
  encoding?: string | undefined;
  bytes: Buffer;
}

/** Another's specification, which a route follows. Its `rawBody` is `Encoded`, and `type` here is the request's. */
export interface Protocol {
  types: string[];
  failureSchema: z.ZodType;
  answer(type: string | undefined, answer: unknown): Encoded;
  failure(type: string | undefined, failure: Failure): Encoded;
}

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Call<Param extends string = string, Query = JsonObject, Body = unknown>
  extends RouteContext {
  caller: Caller;
  params: Record<Param, string>;
  query: Query;
  body: Body;
  rawBody: unknown;
  /** Aborts when the caller hangs up, or the gateway stops. */
  signal: AbortSignal;
  /** Whether the caller asked for server-sent events. */
  streaming: boolean;
}

export interface Route<
  Path extends string = string,
  Query extends z.ZodRawShape = z.ZodRawShape,
  Body = unknown,
> {
  id: string;
  method: "GET" | "POST";
  path: Path;
  summary: string;
  /** The caller needs one of them. Absent where any token will do. */
  roles?: Role[];
  /** It has no run in its path, and itself keeps to the token's `runs`. Any other such route refuses that token. */
  keepsToRuns?: true;
  query?: Query;
  body?: z.ZodType<Body>;
  /** In place of `body`, for one that holds events. The handler checks those as every writer's are checked. */
  events?: z.ZodType;
  /** The schema of a 200. */
  answer?: z.ZodType;
  /** What a 204 means. */
  empty?: string;
  protocol?: Protocol;
  alsoTakes?: "application/x-ndjson" | "application/x-protobuf";
  /** Whether a request with this query may be as large as a whole run. */
  takesLarge?(query: JsonObject): boolean;
  alsoGives?: "text/event-stream";
  handle(
    call: Call<string extends Path ? string : ParamsOf<Path>, z.output<z.ZodObject<Query>>, Body>,
  ): Promise<unknown>;
}

export function route<Path extends string, Query extends z.ZodRawShape, Body>(
  described: Route<Path, Query, Body>,
): Route {
  return described as unknown as Route;
}

export function paramsOf({ path }: Route): z.ZodRawShape {
  return Object.fromEntries(Array.from(path.matchAll(/\{(\w+)\}/g), ([, param]) => [param, name]));
}

export function checked<Value>(schema: z.ZodType<Value>, value: unknown, part: string): Value {
  const [problem] = problemsIn(schema, value, "refuse");
  if (!problem) return schema.parse(value);
  throw new LedgerError(
    "invalid-input",
    `${part}${problem.path.length > 0 ? ":" : ""} ${describeProblem(problem)}`,
  );
}

function isNumeric(schema: z.core.$ZodType | undefined): boolean {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return isNumeric(schema.unwrap());
  return schema instanceof z.ZodNumber;
}

/** A query holds only text, so digits become a number where the schema wants one. */
export function withNumbers(shape: z.ZodRawShape, query: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(query).map(([key, value]) => {
      const isNumber = typeof value === "string" && /^-?\d+$/.test(value) && isNumeric(shape[key]);
      return [key, isNumber ? Number(value) : value];
    }),
  );
}
