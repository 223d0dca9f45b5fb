// Every failure is answered as { code, message }, with the library's codes.

import { MAX_BODY_BYTES } from "../client/http/access.js";
import { type ErrorCode, HandoffRefusedError, LedgerError } from "../ledger/errors.js";
import { RunFullError } from "../ledger/run-size.js";

/** Every other code is a conflict with what the log holds: a refusal, or an id that is taken. */
const STATUS: Partial<Record<ErrorCode, number>> = {
  "invalid-event": 400,
  "invalid-input": 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-receiver": 403,
  "not-found": 404,
  "too-large": 413,
  "rate-limited": 429,
  "invalid-setting": 503,
  unavailable: 503,
  unconfirmed: 503,
  closed: 503,
  halted: 503,
  timeout: 504,
};

export const MEANINGS = {
  400: "The request is not valid. Nothing was logged",
  401: "The bearer token is missing or unknown",
  403: "The token does not allow this; or, without tokens, the Host or Origin is foreign",
  404: "There is no such run, handoff or item",
  409: "The ledger refused, the id is taken, the run is full, erased or set aside, the envelope is not the sealed one, or the event needs a later format than the ledger has",
  413: "The body, or one event, is too large",
  415: "The body has another Content-Type",
  429: "Too many requests. See Retry-After",
  503: "The ledger cannot be reached. Events may or may not have been logged",
  504: "No outcome came in time. The request is in the log",
};

export interface Failure {
  status: number;
  code: string;
  message: string;
  run?: string;
  handoff?: string;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof HandoffRefusedError) {
    const { code, message, run, handoff } = error;
    return { status: 409, code, message, run, handoff };
  }
  if (error instanceof RunFullError)
    return { status: 409, code: error.code, message: error.message, run: error.run };
  if (error instanceof LedgerError) {
    // It is the gateway's ledger that is closing, not the caller's, who should try again.
    const code = error.code === "closed" ? "unavailable" : error.code;
    return { status: STATUS[code] ?? 409, code, message: error.message };
  }
  const { statusCode: status = 500, message = "" } = error as { statusCode?: number; message?: string };
  if (status === 413)
    return {
      status,
      code: "too-large",
      message: `the body is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB`,
    };
  if (status === 415)
    return { status, code: "invalid-input", message: "the Content-Type must be application/json" };
  if (status < 500) return { status: 400, code: "invalid-input", message };
  return { status: 500, code: "internal", message: "the gateway failed; its log says where" };
}
