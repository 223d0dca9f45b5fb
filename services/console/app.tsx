import type { ComponentChild } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { type Address, go, HOME, to, useAddress } from "./address.js";
import type { Integrity } from "./answers.js";
import { ALWAYS, token, useAnswer } from "./api.js";
import { OutcomeNotice } from "./parts/act.js";
import { IntegrityNotice } from "./parts/integrity.js";
import { useKeys } from "./parts/keys.js";
import { Empty, OtherLedger } from "./parts/states.js";
import { ThemeSwitch } from "./parts/theme.js";
import { CostsView } from "./views/costs.js";
import { DraftView } from "./views/drafts/draft.js";
import { DraftsView } from "./views/drafts/drafts.js";
import { EventsView } from "./views/events.js";
import { ExperimentView } from "./views/experiments/experiment.js";
import { ExperimentsView } from "./views/experiments/experiments.js";
import { FleetView } from "./views/fleet/fleet.js";
import { HandoffView } from "./views/handoff/handoff.js";
import { HelpView } from "./views/help.js";
import { ConversationView } from "./views/run/conversation.js";
import { RunView } from "./views/run/run.js";
import { ApprovalsView } from "./views/supervision/approvals.js";
import { WorkView } from "./views/supervision/work.js";
import { ViolationView } from "./views/violation.js";
import { ViolationsView } from "./views/violations.js";

const SECTIONS = {
  Fleet: to.fleet(),
  Approvals: to.approvals(),
  "Open work": to.work(),
  Violations: to.violations(),
  Events: to.events(),
  Costs: to.costs(),
  Drafts: to.drafts(),
  Experiments: to.experiments(),
  Help: to.help(),
};

function viewAt({ steps, query }: Address): [keyof typeof SECTIONS | undefined, ComponentChild] {
  const [first, name, part, id, excess] = steps;
  if (first === undefined) return ["Fleet", <FleetView query={query} />];
  if (first === "runs" && name && !part) return ["Fleet", <RunView run={name} query={query} />];
  if (first === "runs" && name && part === "conversation" && !id)
    return ["Fleet", <ConversationView run={name} query={query} />];
  if (first === "runs" && name && id && !excess) {
    if (part === "handoffs") return ["Fleet", <HandoffView run={name} handoff={id} query={query} />];
    if (part === "drafts") return ["Drafts", <DraftView run={name} draft={id} />];
  }
  if (first === "approvals" && !name) return ["Approvals", <ApprovalsView query={query} />];
  if (first === "work" && !name) return ["Open work", <WorkView query={query} />];
  if (first === "events" && !name) return ["Events", <EventsView query={query} />];
  if (first === "costs" && !name) return ["Costs", <CostsView query={query} />];
  if (first === "help" && !name) return ["Help", <HelpView />];
  if (first === "drafts" && !name) return ["Drafts", <DraftsView query={query} />];
  if (first === "experiments" && !part)
    return ["Experiments", name ? <ExperimentView name={name} /> : <ExperimentsView />];
  if (first === "violations" && !part)
    return ["Violations", name ? <ViolationView id={name} /> : <ViolationsView query={query} />];
  return [
    undefined,
    <Empty title="There is no such page">
      <a href={to.fleet()}>Go to the fleet</a>
    </Empty>,
  ];
}

function Guarded({ children }: { children: ComponentChild }) {
  const [error] = useErrorBoundary();
  return error ? <Empty title="This page could not be drawn">{String(error)}</Empty> : children;
}

export function App() {
  const address = useAddress();
  const [section, view] = viewAt(address);
  const { value: integrity, failure } = useAnswer<Integrity>("integrity", {}, ALWAYS);
  useKeys({ "?": () => section === "Help" || go(to.help()) });
  const main = useRef<HTMLElement>(null);
  const page = JSON.stringify(address.steps);
  const opened = useRef(page);
  useEffect(() => {
    // As after a real page load, the keyboard goes on from the top of the new view.
    if (opened.current !== page && !main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
    opened.current = page;
  }, [page]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <a class="brand" href={to.fleet()}>
          <img src={`${HOME}icon.svg`} alt="" width="22" height="22" />
          <span>Handoff Ledger</span>
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, href]) => (
            <a key={name} href={href} aria-current={name === section ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {token.get() && (
          <button type="button" class="quiet" onClick={() => token.set(null)}>
            Sign out
          </button>
        )}
        <ThemeSwitch />
      </header>
      <main ref={main} tabIndex={-1}>
        {integrity && <IntegrityNotice integrity={integrity} />}
        {/* A view keeps what it has loaded, so after a repair it starts afresh. */}
        <Guarded key={`${page} ${integrity?.repairs.count ?? 0}`}>
          {failure?.code === "other-ledger" ? <OtherLedger /> : view}
        </Guarded>
      </main>
      <OutcomeNotice key={page} />
    </>
  );
}
