// What a worker stores beside its offset.
import { LRUCache } from "lru-cache";
import { Control, type ControlState } from "../ledger/control.js";
import type { Range } from "../ledger/ranges.js";

export interface Snapshot {
  control?: ControlState;
  /** The service's own. */
  saved?: unknown;
}

export function parseSnapshot(stored: string | undefined): Snapshot {
  return JSON.parse(stored ?? "{}");
}

const controls = new LRUCache<string, ControlState>({
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (_, stored) => stored.length,
  memoMethod: (stored) => parseSnapshot(stored).control ?? { adoptions: [] },
});

/** One to fold on from. A reader gets the same snapshot at every step, and its policies are too large to parse each time. */
export function controlIn(stored = "{}"): Control {
  const state = controls.memo(stored);
  return new Control({ ...state, adoptions: [...state.adoptions] });
}

/** The projector saves nothing under format 1, where release 1 may take over and would not keep it up. */
export interface ProjectorSaved {
  /** Where the control records and the unreadable ones lie. */
  others?: Range[];
  /** The offset that the published stubs reach, and the end of their topic just after. */
  published?: { offset: number; position: number } | undefined;
}

export function savedIn(stored: string | undefined): ProjectorSaved {
  return parseSnapshot(stored).saved ?? {};
}
