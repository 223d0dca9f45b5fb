// A draft as it was written, with its flagged sentences marked, beside what is wrong with each.
import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { to } from "../../address.js";
import type { DraftDetail } from "../../answers.js";
import { ALWAYS, useAnswer } from "../../api.js";
import { sentence as asSentence, number, plural } from "../../format.js";
import { Card, Heading } from "../../parts/layout.js";
import { Badge, EventLink, Status } from "../../parts/marks.js";
import { Some } from "../../parts/some.js";
import { Loaded } from "../../parts/states.js";

type Sentence = DraftDetail["sentences"][number];

const VERDICTS = {
  pass: "No sentence was found to go beyond the run's findings.",
  review: "A person should look at the flagged sentences before it is published.",
  block: "At least one sentence contradicts or changes a finding.",
};

function marked(text: string, flagged: Sentence[], chosen: Sentence | undefined): ComponentChild[] {
  const pieces: ComponentChild[] = [];
  let from = 0;
  for (const [index, sentence] of flagged.entries()) {
    if (!sentence.span) continue;
    const [start, end] = sentence.span;
    pieces.push(
      text.slice(from, start),
      <mark class={sentence === chosen ? "warn chosen" : "warn"} data-number={index + 1}>
        {text.slice(start, end)}
      </mark>,
    );
    from = end;
  }
  return [...pieces, text.slice(from)];
}

function DraftContext({ run, sentence, detail }: { run: string; sentence: Sentence; detail: DraftDetail }) {
  return sentence.findings.map((id) => {
    const finding = detail.findings.find((it) => it.id === id);
    return (
      <p key={id} class="ground">
        <a href={to.event(run, id)}>{id}</a> <bdi>{finding?.claim}</bdi>{" "}
        {finding?.status && <Status of={finding.status} />}
      </p>
    );
  });
}

function Draft({ run, detail }: { run: string; detail: DraftDetail }) {
  const { subject, text, verdict, sentences, blocking, events } = detail;
  const [pointed, point] = useState<number | undefined>(undefined);
  const flagged = sentences.filter(({ flags }) => flags.length > 0);
  const supported = sentences.filter(({ flags }) => flags.length === 0);
  return (
    <>
      <Heading
        title={subject.id}
        trail={[
          ["Drafts", to.drafts()],
          [run, to.run(run)],
        ]}
        badges={<Status of={verdict} />}
        note={VERDICTS[verdict]}
        tools={
          <a class="button" href={to.event(run, subject.id)}>
            Show in the run
          </a>
        }
      />
      <div class="columns loose">
        <div class="stack">
          <Card title="Draft" note={`by ${subject.actor}`}>
            <p class="draft">{marked(text, flagged, flagged[pointed ?? -1])}</p>
          </Card>
          <Card title="Reviews and publications" note={number(events.length)}>
            {events.length === 0 && <p class="body muted">Nobody has reviewed or published it.</p>}
            <Some of={events} first={10} name="events">
              {(event) => <EventLink key={event.id} run={run} event={event} />}
            </Some>
          </Card>
        </div>
        <div class="stack">
          <Card title="Flagged" note={`${number(flagged.length)} of ${plural(sentences.length, "claim")}`}>
            {flagged.length === 0 && <p class="body muted">No sentence is flagged.</p>}
            <Some of={[...flagged.entries()]} first={50} name="flagged">
              {([index, sentence]) => (
                <div
                  key={index}
                  class="entry"
                  onPointerEnter={() => point(index)}
                  onPointerLeave={() => point(undefined)}
                >
                  <strong data-number={index + 1}>{sentence.text}</strong>
                  {sentence.flags.map(({ code, message }) => (
                    <p key={message}>
                      {blocking.includes(message) ? (
                        <Badge tone="bad">{code}, blocks</Badge>
                      ) : (
                        <Badge tone="warn">{code}</Badge>
                      )}{" "}
                      {asSentence(message)}
                    </p>
                  ))}
                  <DraftContext run={run} sentence={sentence} detail={detail} />
                </div>
              )}
            </Some>
          </Card>
          {supported.length > 0 && (
            <Card title="Not flagged" note={plural(supported.length, "claim")}>
              <Some of={[...supported.entries()]} first={10} name="supported">
                {([index, sentence]) => (
                  <div key={index} class="entry">
                    <span>{sentence.text}</span>
                    {sentence.waived?.map(({ code, message, by, why }) => (
                      <p key={message}>
                        <Badge tone="warn">
                          {code}, waived by {by}
                        </Badge>{" "}
                        {why}
                      </p>
                    ))}
                    <DraftContext run={run} sentence={sentence} detail={detail} />
                  </div>
                )}
              </Some>
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

export function DraftView({ run, draft }: { run: string; draft: string }) {
  const answer = useAnswer<DraftDetail>("draft", { run, draft }, ALWAYS);
  return <Loaded answer={answer}>{(detail) => <Draft run={run} detail={detail} />}</Loaded>;
}
