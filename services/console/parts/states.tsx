// What a view shows in place of its content: waiting, nothing, a failure, or the form for a token.
import type { ComponentChildren } from "preact";
import { to } from "../address.js";
import type { IndexProgress } from "../answers.js";
import { type Answer, type Failure, token } from "../api.js";
import { percent, plural, sentence } from "../format.js";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Notice({ tone, children }: { tone: string; children: ComponentChildren }) {
  return (
    <p class={`notice ${tone}`} role="status">
      {children}
    </p>
  );
}

export function StillReading({ reading }: { reading: IndexProgress }) {
  if (!reading) return null;
  return (
    <Notice tone="info">
      The index has {percent(reading.done, reading.total)} of the log, and is{" "}
      {plural(reading.total - reading.done, "record")} behind. This page covers that much so far.
    </Notice>
  );
}

function SignIn({ failure }: { failure: Failure }) {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    token.set(`${new FormData(event.target as HTMLFormElement).get("token")}`.trim());
  };
  const refusal =
    failure.code === "forbidden" ? sentence(failure.message) : "The gateway does not know that token.";
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p class="muted">
        The console needs a token with the <code>audit</code> role, from this gateway's <code>--tokens</code>{" "}
        file. It is kept until you close this tab.
      </p>
      {token.get() && <Notice tone="bad">{refusal}</Notice>}
      <label>
        Token
        <input
          name="token"
          type="password"
          autoComplete="current-password"
          required
          pattern="\s*[!-~]+\s*"
          ref={(input) => input?.focus()}
        />
      </label>
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  );
}

/** Nothing of the first ledger stays in sight, and nothing of the second is drawn into its page. */
export function OtherLedger() {
  return (
    <div role="alert">
      <Empty title="This address now serves another ledger">
        What this page showed was of the earlier one.{" "}
        <button type="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    </div>
  );
}

const retrying = ({ code }: Failure): string => (code === "slow" ? "Still waiting…" : "Trying again…");

function Failed({ failure }: { failure: Failure }) {
  if (failure.needsToken) return <SignIn failure={failure} />;
  if (failure.code === "other-ledger") return <OtherLedger />;
  const title =
    { "not-found": "Not found", slow: "This is taking long" }[failure.code] ?? "This could not be loaded";
  return (
    <div role="alert">
      <Empty title={title}>
        {sentence(failure.message)}{" "}
        {failure.mayPass ? retrying(failure) : <a href={to.fleet()}>Go to the fleet</a>}
      </Empty>
    </div>
  );
}

interface LoadedProps<Value> {
  answer: Answer<Value>;
  children(value: Value): ComponentChildren;
}

export function Loaded<Value>({ answer: { value, failure }, children }: LoadedProps<Value>) {
  if (value === undefined && failure) return <Failed failure={failure} />;
  if (value === undefined)
    return (
      <p class="waiting" role="status">
        Loading…
      </p>
    );
  return (
    <>
      {failure && (
        <Notice tone="warn stale">
          {sentence(failure.message)} This is what it last said. {retrying(failure)}
        </Notice>
      )}
      {children(value)}
    </>
  );
}
