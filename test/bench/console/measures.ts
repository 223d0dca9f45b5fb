// What someone at the console waits for.
import { LONG_RUN } from "./fill.js";

const FRAMES = 600;
const FRAME_MS = 1000 / 60;

export const rounded = (value) => Number(value.toPrecision(3));
function spread(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (share) => rounded(sorted[Math.floor(share * (sorted.length - 1))]);
  return { median: at(0.5), p95: at(0.95) };
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export async function ask(url, path) {
  const response = await fetch(`${url}/${path}`);
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

const ROUNDS = 21;
const some = (runs, round) => 1 + ((round * 7919) % (runs - 1));
const violating = (runs, round) => 50 * (1 + (some(runs, round) % (runs / 50 - 1)));

/** Each gives a request's path from the ledger's size and the round. */
const QUERIES = {
  fleet: () => "console/api/fleet",
  fleetByName: (runs, round) => `console/api/fleet?q=run-${some(runs, round)}`,
  fleetByWords: () => "console/api/fleet?q=fix+checkout",
  fleetWithViolations: () => "console/api/fleet?show=violations",
  violationsPage: () => "console/api/violations?state=open",
  costsPage: () => "console/api/costs",
  runsInOrder: (runs, round) => `v1/runs?after=run-${some(runs, round) >> 1}`,
  runsByRareLabel: (runs, round) => `v1/query/runs?label=ticket=${some(runs, round)}`,
  runsByLabelAndModel: () => "v1/query/runs?label=topic=login&model=*haiku*",
  runsByResource: () => "v1/query/runs?resource=orders",
  eventsOnRareResource: (runs, round) =>
    `v1/query/events?resource=repo://*/${some(runs, round)}.diff&label=ticket=${some(runs, round)}`,
  actionsOnResource: () => "v1/query/events?type=action&resource=orders&since=7d",
  eventsUnderPrefix: () => "v1/query/events?resource=repo://billing/**",
  eventsOfRareActor: () => "v1/query/events?actor=agent-3",
  eventsOfRun: (runs, round) => `v1/query/events?run=run-${some(runs, round)}`,
  violationsOfRun: (runs, round) => `v1/query/violations?run=run-${violating(runs, round)}`,
  violationsByLabel: () => "v1/query/violations?label=topic=search&state=open",
  costsByLabel: () => "v1/query/costs?by=label:topic",
};

/** For each query, its median milliseconds on the smaller ledger and the larger, and its slowest on the larger. */
export async function timeQueries(...gateways) {
  const figures = {};
  for (const [name, pathOf] of Object.entries(QUERIES)) {
    const times = gateways.map(() => []);
    // In turns, so that a change in the machine's speed falls on both.
    for (let round = 0; round < ROUNDS; round += 1)
      for (const [at, { url, runs }] of gateways.entries()) {
        const look = async () => {
          const answer = await ask(url, pathOf(runs, round));
          if ((answer.found?.rows ?? answer.rows ?? answer.runs).length === 0)
            throw new Error(`${name} found nothing`);
        };
        times[at].push(await timed(look));
      }
    figures[name] = `${times.map((it) => spread(it).median).join(" ")} ${rounded(Math.max(...times.at(-1)))}`;
  }
  return figures;
}

/** Moves the list by `step` pixels a frame, and counts the frames in which part of it was blank. */
function scroll([step, frames]) {
  const list = document.querySelector("[role=listbox]");
  const gaps = [];
  let [blank, last] = [0, undefined];
  return new Promise((resolve) => {
    const frame = (now) => {
      if (last) gaps.push(now - last);
      last = now;
      const rows = list.firstElementChild.children;
      const [top, bottom] = [rows[0], rows[rows.length - 1]].map((row) => Number.parseFloat(row.style.top));
      if (top > list.scrollTop || bottom + 30 < list.scrollTop + list.clientHeight) blank += 1;
      if (gaps.length === frames) return resolve({ gaps, blank, rows: rows.length });
      list.scrollTop = (list.scrollTop + step) % (list.scrollHeight - list.clientHeight);
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  });
}

export async function inBrowser(browser, url, runs) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 *
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const shown = (selector) => page.waitForFunction((it) => document.querySelector(it), selector);
  const open = async (path, selector) =>
    rounded(await timed(() => page.goto(`${url}/console/${path}`).then(() => shown(selector))));

  const figures = { openFleetMs: await open("", ".subject") };
  const sought = `run-${runs >> 1}`;
  figures.typeToResultMs = rounded(
    await timed(() =>
      page
        .getByRole("searchbox")
        .fill(sought)
        .then(() => shown(`a[href$="/${sought}"]`)),
    ),
  );
  figures.openRunMs = await open(`runs/${LONG_RUN}`, "[role=option]");
  figures.openRunAgainMs = await open(`runs/${LONG_RUN}`, "[role=option]");
  // A brisk wheel, and a drag of the scroll bar through the whole run.
  for (const [name, step] of Object.entries({ wheel: 60, drag: 500 })) {
    const before = await busyMs();
    // tsx wraps named functions in a helper that the page lacks.
    const { gaps, blank, rows } = await page.evaluate(
      `var __name = (it) => it; (${scroll})([${step}, ${FRAMES}])`,
    );
    const late = gaps.filter((gap) => gap > 1.5 * FRAME_MS).length;
    figures[name] = {
      ...spread(gaps),
      cpuMs: rounded(((await busyMs()) - before) / FRAMES),
      late,
      blank,
      rows,
    };
  }
  return figures;
}
