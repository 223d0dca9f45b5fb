// A run with what the auditor's rules say of it, judged here so that it needs no running auditor.
import type { Permission } from "../../analysis/explain/explanation.js";
import { permissionFor } from "../../analysis/explain/permission.js";
import { Advisor } from "../../auditor/advisories/advisor.js";
import { Judge } from "../../auditor/judge.js";
import type { ViolationOrAdvisory } from "../../auditor/report.js";
import type { Standing } from "../../console/answers.js";
import { leafOf } from "../../engine/leaves.js";
import { type ReadOn, RunViews } from "../../engine/run-view.js";
import type { Step } from "../../engine/service.js";
import type { Entry } from "../../ledger/entry.js";
import type { Policy } from "../../ledger/policy.js";
import type { Run } from "../../ledger/run.js";
import { noSuchRun } from "../../queries/lookups.js";
import type { Backend } from "../../storage/backend.js";
import { extendChain, type RunProof } from "./partition-proof.js";
import type { Proofs } from "./proofs.js";
import { standingIn } from "./standing.js";

const NONE_SIGNED: ReadonlySet<string> = new Set();
/** Its link, its outline, and its row of a timeline as an object and as JSON. */
const BYTES_PER_EVENT = 2000;

export class Story {
  /** In the order of their `seq`. */
  readonly entries: Entry[] = [];
  readonly flags: { flag: ViolationOrAdvisory; near: number }[] = [];
  /** By id, for the actions and grants that broke a rule, as things stood then. */
  readonly permissions = new Map<string, () => Permission | undefined>();
  /** By id, the policy under which each of those broke it. */
  readonly policies = new Map<string, Policy>();
  /** By id, as the last of the run's policies to have each stated it. */
  readonly standing = new Map<string, Standing>();
  /** The `seq` of the last event that may have changed how earlier ones are shown. */
  lastAmendment = 0;
  /** Set if a signed checkpoint covers just the records that were read, as far as it reaches. */
  proof: RunProof | undefined;
  /** The run's chain after each record that was read. */
  private readonly links: { offset: number; chain: string }[] = [];
  private lastPolicy: Policy | undefined;
  private readonly judge: Judge;
  private readonly advisor: Advisor;

  constructor(
    readonly run: Run,
    readonly partition: number,
  ) {
    const placeOf = (offset: number) => ({ partition, offset });
    const keep = (flag: ViolationOrAdvisory): void =>
      void this.flags.push({ flag, near: flag.seq ?? Math.max(1, run.seq) });
    this.judge = new Judge(placeOf, keep);
    this.advisor = new Advisor(placeOf, keep);
  }

  add(step: Step): void {
    const { run, event, applied } = step;
    const { policy } = step.inForce;
    const leaf = leafOf(this.partition, step.record);
    this.links.push({
      offset: step.record.offset,
      chain: extendChain(this.links.at(-1)?.chain, leaf, policy),
    });
    if (policy !== this.lastPolicy) for (const it of standingIn(policy)) this.standing.set(it.id, it);
    this.lastPolicy = policy;
    this.judge.add(step);
    this.advisor.add(step);
    if (applied.status !== "taken") return;
    const { entry, effect } = applied;
    this.entries.push(entry);
    if (effect.redacted || entry.type === "retraction") this.lastAmendment = entry.seq;
    if (!effect.breach && !effect.stopped) return;
    this.policies.set(entry.id, policy);
    const moment = { seq: entry.seq, time: run.time ?? 0, policy, finished: run.finishedAt < entry.seq };
    const view = { run, moment, signed: NONE_SIGNED };
    this.permissions.set(entry.id, () => permissionFor(entry, event, effect, view));
  }

  /** Call it when the run has been read to its end. */
  noteTime(now: number): void {
    this.judge.held.lapse(now);
  }

  agreesWith({ next, chain }: RunProof): boolean {
    return this.links.findLast(({ offset }) => offset < next)?.chain === chain;
  }
}

export class Stories {
  /** Apart from the agents' own, so that someone who browses neither evicts their runs nor makes them wait. */
  private readonly views: RunViews;
  private readonly stories = new WeakMap<Run, Story>();

  constructor(
    private readonly backend: Backend,
    private readonly proofs: Proofs,
  ) {
    this.views = new RunViews(backend, "log", BYTES_PER_EVENT);
  }

  /** The story is good only inside `look`. */
  read<Result>(id: string, look: (story: Story) => Result | Promise<Result>): Promise<Result> {
    return this.views.use(id, async (readOn) => {
      const story = await this.checked(id, readOn);
      if (story.run.seq === 0) throw noSuchRun(id);
      return look(story);
    });
  }

  /** Holds the run against whatever proof there is so far. A copy that disagrees is dropped, and read again. */
  private async checked(id: string, readOn: ReadOn, isRehashed = false): Promise<Story> {
    const { proofs } = this;
    // Taken first, so that the reading reaches at least as far.
    const proof = proofs.holding(id).of(id);
    const read = async (): Promise<{ story: Story; isForged: boolean }> => {
      const { run, end } = await readOn((step) => this.storyOf(step.run).add(step));
      const story = this.storyOf(run);
      story.noteTime(Date.now());
      // A leader that has just started reports an old end, and hashing finds a log that is really short.
      const isComparable = proof !== undefined && end >= proof.next;
      story.proof = isComparable && story.agreesWith(proof) ? proof : undefined;
      return { story, isForged: isComparable && !story.proof };
    };
    const kept = await read();
    if (!kept.isForged && !proofs.misread.has(id)) return kept.story;
    if (kept.story.run.seq === 0 && !isRehashed) {
      // The run may have expired since it was hashed.
      proofs.holding(id).doubt();
      await proofs.holding(id).hashing.finish();
      return this.checked(id, readOn, true);
    }
    this.views.forget(id);
    const { story, isForged } = await read();
    proofs.noteRereading(id, !isForged);
    return story;
  }

  private storyOf(run: Run): Story {
    const story = this.stories.get(run) ?? new Story(run, this.backend.log.partitionOf(run.id));
    this.stories.set(run, story);
    return story;
  }
}
