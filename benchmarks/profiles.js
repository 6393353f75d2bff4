// Profiles, beside perf. benchmarks/make-profiles records those that have floors, but for busy.perf.data.
import { cost, figure, percentile, race, weft } from "./measure.js";
import { withViewer } from "./viewer.js";

const REPORT_FLOORS = { "busy.perf.data": 3, "million.perf.data": 5 };

const MOST_SAMPLES_FOR_PERF_SCRIPT = 200_000;

function compare(title, ours, peer, theirs, atLeast) {
  const [own, other] = race([ours, theirs]);
  cost(title, own);
  cost(peer, other);
  figure(`speed, over that of ${peer}`, other.ms / own.ms, "x", atLeast && { atLeast });
}

async function timeViewer({ name, facts }, get) {
  const event = facts.profiles[0].id;
  const calls = {
    "flame graph": ["flame", {}],
    "flame graph, bottom-up": ["flame", { "bottom-up": 1 }],
    "load graph by function": ["load-graphs", { by: "function", buckets: 500, threshold: 0.5, graphs: -1 }],
  };
  for (const [title, [call, parameters]] of Object.entries(calls)) {
    const times = [];
    // Ranges from the whole trace down to a twentieth of it.
    for (let step = 0; step < 60; step++) {
      const from = Math.floor((facts.duration_ns * (step % 20)) / 40);
      times.push((await get(call, { event, from, to: facts.duration_ns + 1 - from, ...parameters })).ms);
    }
    figure(
      `${title}, p95 over ranges`,
      percentile(times, 0.95),
      "ms",
      name === "million.perf.data" && call === "flame" && { atMost: 50 },
    );
  }
}

export async function profiles(trace) {
  const { path, name, facts, scratch } = trace;
  const report = [weft, "report", "functions", path];
  console.log(`  ${facts.samples} samples`);
  if (facts.format === "perf.data") {
    const perf = (...words) => ["perf", ...words, "--force", "-i", path];
    compare(
      "weft report functions",
      report,
      "perf report",
      perf("report", "--stdio", "--no-children", "-g", "none"),
      REPORT_FLOORS[name],
    );
    const folded = [weft, "convert", path, "-o", `${scratch}/stacks.folded`];
    if (facts.samples > MOST_SAMPLES_FOR_PERF_SCRIPT) cost("weft convert -o X.folded", race([folded])[0]);
    else compare("weft convert -o X.folded", folded, "perf script", perf("script"), name === "dwarf.perf.data" && 10);
  } else {
    compare("weft report functions", report, "md5sum", ["md5sum", path], name === "million.perf-script.txt" && 1);
  }
  await withViewer(path, (get) => timeViewer(trace, get));
}
