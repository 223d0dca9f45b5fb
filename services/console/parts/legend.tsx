// The timeline's marks and keys, drawn by the styles that draw the timeline.
import type { ComponentChild } from "preact";
import { Facts } from "./layout.js";

const mark = (kind: string, tone = "") => (
  <span class={`sample ${tone}`}>
    <i class={`mark ${kind}`}>{kind === "flag" && "!"}</i>
  </span>
);

const flight = (state: string) => (
  <span class="sample arrow">
    <i class={`flight right ${state}`} />
  </span>
);

const MARKS: [() => ComponentChild, string][] = [
  [() => mark("turn"), "A turn: a message, a call or a result"],
  [() => mark(""), "A record, such as a finding or an action"],
  [() => mark("seal"), "The ledger's own event, such as a seal"],
  [() => mark("moot"), "An event that had no effect"],
  [() => mark("flag"), "A violation"],
  [() => mark("flag", "warn"), "An advisory"],
  [() => flight("accepted"), "A handoff that was accepted or imported"],
  [() => flight("offered"), "One that waits"],
  [() => flight("refused"), "One that was refused, declined or cut short"],
];

export function Marks() {
  return (
    <ul class="body legend">
      {MARKS.map(([draw, meaning]) => (
        <li key={meaning}>
          {draw()}
          {meaning}
        </li>
      ))}
    </ul>
  );
}

const KEYS = {
  "?": "Opens this help",
  "/": "Goes to the search. Enter or Esc leaves it",
  "↓ ↑ j k": "Selects the next or previous event of a timeline. PageDown, PageUp, Home and End go further",
  "h H": "Selects the next or previous handoff",
  "v V": "Selects the next or previous flagged event",
  Enter: "Opens the selected event's violation, handoff, draft or message",
  Esc: "Lets the selected event go",
  c: "Changes between a run's timeline and its conversation",
};

export function Keys() {
  return (
    <div class="body">
      <Facts of={Object.entries(KEYS)} />
    </div>
  );
}
