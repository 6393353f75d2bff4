// The viewer's calls for the timeline and the event list.
import { figure, percentile } from "./measure.js";
import { firstRows, withViewer } from "./viewer.js";

const TRACKS = 40;
const PIXELS = 2000;
const VIEWS_PER_ZOOM = 300;

function seeded(state) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** The CPUs, and then the threads that switch most in the range: the dearest rows that there are. */
async function busiestRows(get, trace, first, range) {
  const { columns, rows } = (await get("report", { kind: "threads", ...range })).json();
  const [switches, utid] = ["switches", "utid"].map((name) => columns.findIndex((column) => column.name === name));
  const threads = rows.sort((a, b) => b[switches] - a[switches]).map((row) => `t${row[utid]}`);
  return [...new Set([...trace.cpuColours.map((_, cpu) => `c${cpu}`), ...threads, ...first])]
    .slice(0, TRACKS)
    .join(",");
}

async function measure(get, isBusy) {
  const opening = await get("trace");
  const trace = opening.json();
  const random = seeded(1);
  figure("list of tracks", opening.ms + (await get("outline")).ms, "ms");
  const first = await firstRows(get, TRACKS);
  let worst = 0;
  for (let span = trace.duration; span >= PIXELS; span = Math.floor(span / 10)) {
    const requests = [];
    for (let i = 0; i < VIEWS_PER_ZOOM; i++) {
      const from = Math.floor(random() * (trace.duration - span));
      const range = { from, to: from + span };
      requests.push({ ...range, pixels: PIXELS, named: 22, rows: await busiestRows(get, trace, first, range) });
    }
    const times = [];
    for (const request of requests) times.push((await get("pixels", request)).ms);
    figure(
      `${TRACKS} tracks x ${PIXELS} pixels over ${Number((span / 1e9).toPrecision(2))} s, p99`,
      percentile(times, 0.99),
      "ms",
    );
    worst = Math.max(worst, percentile(times, 0.99));
  }
  figure("the worst zoom's p99", worst, "ms", isBusy && { atMost: 8 });

  const list = await get("events", { first: 0, count: 100 });
  figure("first page of the event list", list.ms, "ms");
  const pages = [];
  for (let i = 0; i < 100; i++)
    pages.push((await get("events", { first: Math.floor(random() * list.json().count), count: 100 })).ms);
  figure("any other page, p99", percentile(pages, 0.99), "ms");
  figure("sorting it by task", (await get("events", { first: 0, count: 100, sort: "task" })).ms, "ms");
  figure(
    "search through every event, finding none",
    (await get("search", { text: "no such text", start: 0, backwards: 0 })).ms,
    "ms",
  );
}

export function views({ path, name }) {
  return withViewer(path, (get) => measure(get, name.startsWith("busy.")));
}
