import { AsyncLocalStorage } from "node:async_hooks";
import type { RunHandle } from "../../ledger.js";
import type { Won } from "../../workspaces.js";
import type { RunMemory } from "./memory.js";
import type { Settings } from "./options.js";
import type { Outage } from "./outage.js";

/** A tool call in progress. A model that is called inside it is a subagent. */
export interface ToolScope {
  run: string;
  actor: string;
  callKey: string;
}

export const toolScope = new AsyncLocalStorage<ToolScope>();

export const within = <Result>(scope: ToolScope | undefined, work: () => Result): Result =>
  scope ? toolScope.run(scope, work) : work();

/** One agent in one run, for the length of a model call or a tool call. */
export interface Context {
  options: Omit<Settings, "run">;
  outage: Outage;
  run: RunHandle<Won>;
  memory: RunMemory;
  name: string;
  /** The call that this agent works inside. */
  parent: ToolScope | undefined;
}

/** It goes into every id that stems from text which can be redacted, so that no guess can be checked against the id. */
export const pepperOf = ({ options: { ledger } }: Context): string[] => (ledger.idKey ? [ledger.idKey] : []);

export const callerKey = ({ parent, name }: Context, callId: string): string =>
  JSON.stringify([parent?.callKey, name, callId]);
