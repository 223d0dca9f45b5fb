// Every view's address, and moving between them without loading the page again.
import { useEffect, useState } from "preact/hooks";
import { enter, keep } from "./place.js";

/** Where the console lives, which may be under a proxy's prefix. */
export const HOME = new URL(".", import.meta.url).pathname;

export type Query = Record<string, string | number | undefined>;

export interface Address {
  steps: string[];
  query: Record<string, string | undefined>;
}

export function queryText(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length > 0 ? `?${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}` : "";
}

/** A browser drops a step that is "." or "..", however it is encoded. */
function encodeStep(step: string): string {
  return encodeURIComponent(/^(~|\.\.?$)/.test(step) ? `~${step}` : step);
}

function at(steps: string[], query: Query = {}): string {
  return HOME + steps.map(encodeStep).join("/") + queryText(query);
}

export const to = {
  fleet: (query?: Query) => at([], query),
  run: (run: string) => at(["runs", run]),
  event: (run: string, event: string | undefined) => at(["runs", run], { event }),
  conversation: (run: string, event?: string) => at(["runs", run, "conversation"], { event }),
  handoff: (run: string, handoff: string) => at(["runs", run, "handoffs", handoff]),
  draft: (run: string, draft: string) => at(["runs", run, "drafts", draft]),
  approvals: (query?: Query) => at(["approvals"], query),
  work: (query?: Query) => at(["work"], query),
  help: () => at(["help"]),
  violations: (query?: Query) => at(["violations"], query),
  violation: (key: string) => at(["violations", key]),
  events: (query?: Query) => at(["events"], query),
  costs: () => at(["costs"]),
  drafts: () => at(["drafts"]),
  experiments: () => at(["experiments"]),
  experiment: (name: string) => at(["experiments", name]),
};

function current(): Address {
  const steps = location.pathname.slice(HOME.length).split("/").filter(Boolean);
  return {
    steps: steps.map((step) => decodeURIComponent(step).replace(/^~/, "")),
    query: Object.fromEntries(new URLSearchParams(location.search)),
  };
}

/** This view's address, with some of its query changed. */
export function withQuery(changes: Query): string {
  return location.pathname + queryText({ ...current().query, ...changes });
}

export function go(address: string, how: "push" | "replace" = "push"): void {
  const path = location.pathname;
  if (how === "push") enter(address);
  else history.replaceState(history.state, "", address);
  if (location.pathname !== path) scrollTo(0, 0);
  dispatchEvent(new PopStateEvent("popstate"));
}

function followLink(click: MouseEvent): void {
  const link = (click.target as Element).closest("a");
  const href = link?.getAttribute("href");
  const isPlain = click.button === 0 && !(click.metaKey || click.ctrlKey || click.shiftKey || click.altKey);
  if (!href?.startsWith(HOME) || !isPlain) return;
  click.preventDefault();
  keep("link", href);
  go(href);
  if (link?.hasAttribute("data-top")) scrollTo(0, 0);
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    const moved = (): void => setAddress(current());
    addEventListener("popstate", moved);
    addEventListener("click", followLink);
    return () => {
      removeEventListener("popstate", moved);
      removeEventListener("click", followLink);
    };
  }, []);
  return address;
}
