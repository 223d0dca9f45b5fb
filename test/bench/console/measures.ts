// What someone at the console waits for.
import { LONG_RUN } from "./fill.js";

const FRAMES = 600;
const FRAME_MS = 1000 / 60;

const rounded = (value) => Number(value.toPrecision(3));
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
  const response = await fetch(`${url}/console/api/${path}`);
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

/** Milliseconds for each answer, and the gateway's CPU time for it. */
export async function fleetQueries(url, gateway, runs) {
  const queries = {
    page: (round) => `page=${1 + ((round * 397) % Math.ceil(runs / 25))}`,
    searchForOne: (round) => `q=run-${runs - 1 - round}`,
    searchForMany: (round) => `q=fix+checkout&page=${1 + round}`,
    withViolations: (round) => `show=violations&page=${1 + round}`,
  };
  const figures = {};
  for (const [name, query] of Object.entries(queries)) {
    const [cpu, times] = [gateway.cpuSeconds(), []];
    for (let round = 0; round < 40; round += 1) {
      const look = async () => {
        if ((await ask(url, `fleet?${query(round)}`)).found.rows.length === 0)
          throw new Error(`${name} found nothing`);
      };
      times.push(await timed(look));
    }
    figures[name] = {
      ...spread(times),
      cpuMs: rounded((1000 * (gateway.cpuSeconds() - cpu)) / times.length),
    };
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
