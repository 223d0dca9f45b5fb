import { type Happening, isNews, type RunNews } from "../queries/notices.js";
import type { Backend } from "../storage/backend.js";
import { type History, Outdated, readHistory, runIn } from "./history.js";
import { cacheBytes, type Evictable, RunCache } from "./memory.js";
import type { Source } from "./run-records.js";
import type { Step } from "./service.js";

const MOST_BYTES = 64 * 1024 * 1024;
const VIEW_BYTES = 16 * 1024;

export interface RunState extends RunNews {
  /** The offset in its partition before which all is read. */
  end: number;
}

/** Reads the run on to the end of the log. `onEvent` sees what is new. */
export type ReadOn = (onEvent?: (step: Step) => void) => Promise<RunState>;

interface View extends Evictable {
  history: History | undefined;
  news: Happening[];
  users: number;
  turn: Promise<unknown>;
}

export class RunViews {
  private readonly views = new Map<string, View>();
  private readonly cache = new RunCache(cacheBytes(MOST_BYTES));

  constructor(
    private readonly backend: Backend,
    private readonly source: Source,
    private readonly bytesPerEvent = 0,
  ) {}

  /** One piece of work on a run at a time, in the order of the calls. The state is good only inside `work`. */
  async use<Result>(id: string, work: (readOn: ReadOn) => Promise<Result>): Promise<Result> {
    const view = this.views.get(id) ?? {
      history: undefined,
      news: [],
      bytes: 0,
      users: 0,
      turn: Promise.resolve(),
      evict: () => this.views.delete(id),
    };
    this.views.set(id, view);
    this.cache.pin(view);
    view.users += 1;
    const result = view.turn.then(() => work((onEvent) => this.readOn(id, view, onEvent)));
    view.turn = result.catch(() => {});
    try {
      return await result;
    } finally {
      view.users -= 1;
      if (view.users === 0) this.cache.release(view);
    }
  }

  /** Inside `use`: has the next reading start from the run's first record. */
  forget(id: string): void {
    const view = this.views.get(id);
    if (view) view.history = undefined;
  }

  /** Looks at the run as of now. */
  read<Result>(id: string, look: (state: RunState) => Result): Promise<Result> {
    return this.use(id, async (readOn) => look(await readOn()));
  }

  private async readOn(id: string, view: View, onEvent?: (step: Step) => void): Promise<RunState> {
    const { backend } = this;
    const earlier = view.history;
    // A read that fails leaves the run half applied, so the next one starts afresh.
    view.history = undefined;
    if (!earlier) {
      view.news = [];
      view.bytes = VIEW_BYTES;
    }
    const reading = readHistory(backend, backend.log.partitionOf(id), [id], {
      earlier,
      source: this.source,
      bytesPerEvent: this.bytesPerEvent,
      onEvent: (step) => {
        const { applied, run } = step;
        onEvent?.(step);
        if (applied.status === "taken" && isNews(run, applied)) view.news.push(applied);
      },
    });
    try {
      const history = await reading;
      const run = runIn(history, id);
      const { control, end, sizes } = history;
      view.history = history;
      view.bytes = VIEW_BYTES + (sizes.get(id)?.held ?? 0);
      return { run, control, news: view.news, end };
    } catch (error) {
      // They lead to the whole run, which may have failed for its size, or be erased.
      view.news = [];
      if (error instanceof Outdated) return this.readOn(id, view, onEvent);
      throw error;
    }
  }
}
