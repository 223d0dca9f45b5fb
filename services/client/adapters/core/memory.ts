// The little that an adapter keeps between calls. Losing it costs a read, or detail after an outage.

import type { Trail } from "../../../queries/trail.js";
import type { NewEvent } from "../../ledger.js";
import type { Turn } from "./events.js";

const MOST_RUNS = 256;
const MOST_PER_RUN = 1024;

/** A map that forgets what was set longest ago. */
class Recent<Value> extends Map<string, Value> {
  constructor(private readonly most: number) {
    super();
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    super.set(key, value);
    for (const oldest of this.keys()) if (this.size <= this.most || !this.delete(oldest)) break;
    return this;
  }
}

export interface Caller {
  actor: string;
  /** The id of the turn that made the call, if that is in the log. */
  reply: string | undefined;
}

export class RunMemory {
  /** By agent and call. */
  readonly callers = new Recent<Caller>(MOST_PER_RUN);
  /** By actor: what it goes on with during an outage. */
  readonly trails = new Recent<Trail>(16);
  /** By key: what the history will not say of a reply that came during an outage. */
  readonly unloggedReplies = new Recent<Turn>(MOST_PER_RUN);
  readonly unloggedArtifacts = new Recent<NewEvent>(MOST_PER_RUN);
}

export class Memory {
  private readonly runs = new Recent<RunMemory>(MOST_RUNS);

  of(run: string): RunMemory {
    const memory = this.runs.get(run) ?? new RunMemory();
    this.runs.set(run, memory);
    return memory;
  }
}
