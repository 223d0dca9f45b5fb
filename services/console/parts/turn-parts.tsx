// A turn's parts. A call and its result always name each other, since results may come in any order.
import { to } from "../address.js";
import type { CallResult, Mention, ShownPart } from "../answers.js";
import { visible } from "../format.js";
import { LongText } from "./long-text.js";
import { Badge, Gist, Kind } from "./marks.js";

type Of<Kind> = Extract<ShownPart, { kind: Kind }>;

interface PartProps<Kind> {
  run: string;
  name: string;
  part: Of<Kind>;
}

function Arguments({ name, part }: PartProps<"call">) {
  return Object.entries(part.arguments).map(([key, value]) => (
    <div key={key} class="argument">
      <bdi class="muted">{visible(key)}</bdi>
      <LongText
        name={`${name} ${key}`}
        text={typeof value === "string" ? value : JSON.stringify(value, null, 2)}
      />
    </div>
  ));
}

function Output({ name, text }: { name: string; text: string | null }) {
  if (text) return <LongText name={name} text={text} />;
  return <i class="muted">{text === null ? "Redacted" : "Empty"}</i>;
}

function Outcome({ name, result: { id, text, isError } }: { name: string; result: CallResult }) {
  return (
    <div class={isError ? "argument result bad" : "argument result"}>
      {isError ? <Badge tone="bad">error</Badge> : <span class="muted">result</span>}
      <Output name={`${name} ${id}`} text={text} />
    </div>
  );
}

/** Most actions only say again what their call does. */
const isTelling = ({ type }: Mention): boolean => type !== "action";

function Call(props: PartProps<"call">) {
  const { run, name, part } = props;
  return (
    <div class="part call">
      <p>
        <span class="muted">Calls</span> <bdi class="tool">{visible(part.tool)}</bdi>{" "}
        {part.results?.length === 0 && <Badge tone="warn">no result</Badge>}
      </p>
      <Arguments {...props} />
      {part.results?.map((result) => (
        <Outcome key={result.id} name={name} result={result} />
      ))}
      {part.records?.filter(isTelling).map((record) => (
        <a key={record.id} class="record" href={to.event(run, record.id)}>
          <Kind of={record.type} />
          <Gist of={record} />
        </a>
      ))}
    </div>
  );
}

function Result({ run, name, part: { call, callId, text, isError } }: PartProps<"result">) {
  return (
    <div class={isError ? "part result bad" : "part result"}>
      <p>
        {isError ? <Badge tone="bad">error</Badge> : <span class="muted">Result</span>}{" "}
        <span class="muted">{isError ? "from" : "of"}</span>{" "}
        {call ? (
          <a href={to.event(run, call.turn)}>
            <bdi class="tool">{visible(call.tool)}</bdi> <bdi>{call.gist}</bdi>
          </a>
        ) : (
          <span class="muted">
            the call <code>{visible(callId)}</code>, which is redacted or not in the log
          </span>
        )}
      </p>
      <Output name={name} text={text} />
    </div>
  );
}

function Said({ name, part }: { name: string; part: Exclude<ShownPart, Of<"call" | "result">> }) {
  if (part.kind === "text") return part.text ? <LongText name={name} text={part.text} kind="prose" /> : null;
  const [label, text] =
    part.kind === "reasoning"
      ? [part.text ? "Reasoning" : "Reasoning, which its provider did not disclose", part.text]
      : part.kind === "attachment"
        ? ["Attachment", part.uri]
        : [part.name, JSON.stringify(part.data, null, 2)];
  return (
    <div class={`part ${part.kind}`}>
      <bdi class="muted">{visible(label)}</bdi>
      {text && <LongText name={name} text={text} kind={part.kind === "reasoning" ? "prose" : "code"} />}
    </div>
  );
}

export function TurnParts({ run, id, parts }: { run: string; id: string; parts: ShownPart[] }) {
  return parts.map((part, index) => {
    const name = `${id} ${index}`;
    if (part.kind === "call") return <Call key={name} run={run} name={name} part={part} />;
    if (part.kind === "result") return <Result key={name} run={run} name={name} part={part} />;
    return <Said key={name} name={name} part={part} />;
  });
}
