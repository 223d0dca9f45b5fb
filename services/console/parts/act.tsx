// How the console writes: a button that opens a form, which asks who and why, and then says what came of it.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Person } from "../answers.js";
import { type Failure, post, token, useAnswer } from "../api.js";
import { sentence } from "../format.js";
import { Icon } from "./icon.js";
import { Loaded, Notice } from "./states.js";

const LAST_PERSON = "handoff-person";

export interface Action {
  /** The route under /console/api/. */
  topic: string;
  /** On the button, such as "Deny". */
  verb: string;
  /** What it will do, shown before it is confirmed. */
  effect: string;
  /** Shown once it is logged. */
  done: string;
  /** False for a route that takes no `why`. */
  asksWhy?: boolean;
  /** More fields. Each is sent under its `name`. */
  fields?: ComponentChildren;
  tone?: "primary" | "danger";
}

interface Props {
  actions: Action[];
  /** Sent with `actor` and `why`. */
  about: Record<string, unknown>;
  /** Whether it takes a principal, and not just any person. */
  byPrincipal?: boolean;
  /** Who to offer first. */
  addressee?: string | undefined;
}

type Outcome = { tone: "good" | "bad"; words: string };
let tell: (outcome: Outcome) => void = () => {};

/** Stands outside the views, since what was acted on usually leaves its list, and takes its form along. */
export function OutcomeNotice() {
  const [outcome, setOutcome] = useState<Outcome | undefined>(undefined);
  useEffect(() => {
    tell = setOutcome;
  }, []);
  return (
    <div class="outcome" role="status">
      {outcome && (
        <p class={`notice ${outcome.tone}`}>
          <Icon name={outcome.tone} />
          <span>{outcome.words}</span>
          <button type="button" class="quiet" onClick={() => setOutcome(undefined)}>
            Close
          </button>
        </p>
      )}
    </div>
  );
}

/** As a `ref` that never changes, it is called when its element appears and not at each refresh. */
const focusOnce = (element: HTMLElement | null): void => element?.focus();

function Nobody({ signers, who }: { signers: Person[]; who: string }) {
  if (signers.length > 0)
    return (
      <Notice tone="warn">
        The policy has {signers.map(({ actor }) => actor).join(" and ")} sign, and the console holds no key.
        Use the <code>handoff</code> command or the library.
      </Notice>
    );
  if (!token.get()) return <Notice tone="warn">The policy names no {who}.</Notice>;
  return (
    <Notice tone="warn">
      This token can only read here. Sign in with one that also has the role <code>produce</code>, and a {who}{" "}
      among its <code>actors</code>.
    </Notice>
  );
}

function Form({ action, about, byPrincipal, addressee, close }: Props & { action: Action; close(): void }) {
  const answer = useAnswer<{ persons: Person[] }>("persons", {});
  const [isSending, setSending] = useState(false);
  const { topic, verb, effect, done, asksWhy = true, fields, tone = "primary" } = action;
  const submit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    if (isSending) return;
    const given = Object.fromEntries(new FormData(event.target as HTMLFormElement));
    sessionStorage.setItem(LAST_PERSON, `${given.actor}`);
    setSending(true);
    try {
      await post(topic, { ...about, ...given });
      tell({ tone: "good", words: done });
      close();
    } catch (error) {
      tell({ tone: "bad", words: sentence((error as Failure).message) });
      setSending(false);
    }
  };
  const asking = (persons: Person[]) => {
    const fit = persons.filter((it) => it.isPrincipal || !byPrincipal);
    const able = fit.filter((it) => !it.mustSign).map((it) => it.actor);
    if (able.length === 0) return <Nobody signers={fit} who={byPrincipal ? "principal" : "person"} />;
    const first = [sessionStorage.getItem(LAST_PERSON), addressee].find((it) => it && able.includes(it));
    return (
      <>
        <label>
          As
          <select name="actor" ref={focusOnce}>
            {[...new Set([first ?? able[0], ...able])].map((actor) => (
              <option key={actor} value={actor}>
                {actor}
              </option>
            ))}
          </select>
        </label>
        {fields}
        {asksWhy && (
          <label class="wide">
            Why
            <input name="why" required pattern=".*\S.*" autoComplete="off" placeholder="Kept in the log" />
          </label>
        )}
        <button type="submit" class={tone} aria-disabled={isSending}>
          {isSending ? "Logging…" : `Confirm: ${verb.toLowerCase()}`}
        </button>
      </>
    );
  };
  return (
    <form aria-label={verb} onSubmit={submit} onKeyDown={({ key }) => key === "Escape" && close()}>
      <p>{effect}</p>
      <Loaded answer={answer}>{({ persons }) => asking(persons)}</Loaded>
    </form>
  );
}

export function Act(props: Props) {
  const [verb, setVerb] = useState<string | undefined>(undefined);
  const chosen = props.actions.find((it) => it.verb === verb);
  return (
    <div class="act">
      <div class="badges">
        {props.actions.map((it) => (
          <button
            key={it.verb}
            type="button"
            aria-expanded={it === chosen}
            onClick={() => setVerb(it === chosen ? undefined : it.verb)}
          >
            {it.verb}…
          </button>
        ))}
      </div>
      {chosen && <Form key={verb} {...props} action={chosen} close={() => setVerb(undefined)} />}
    </div>
  );
}
