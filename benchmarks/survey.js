// Every command, report, export, SQL table, HTTP call and library call, once, as a table with a column for each trace.
import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { basename } from "node:path";
import { built, race, run, weft } from "./measure.js";
import { firstRows, withViewer } from "./viewer.js";

const PATIENCE_MS = 60_000;
const REPORTS =
  "summary cpus threads processes latency interrupts slices load binaries functions lines counters levels gpu power";

/** The best of some runs if it is quick; null if the trace has nothing for it. */
function timeCommand(words) {
  let best = Infinity;
  for (let spent = 0, runs = 0; spent < 600 && runs < 5; runs++) {
    const start = performance.now();
    const { status, error } = spawnSync(weft, words, { stdio: "ignore", timeout: PATIENCE_MS });
    if (status !== 0) return error ? Infinity : null;
    spent += performance.now() - start;
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

function timeCommands(note, path, saved, scratch) {
  const out = (ending) => ["-o", `${scratch}/out.${ending}`];
  note("info: the import", race([[weft, "info", path]], 3)[0].ms);
  note("convert to .weft", timeCommand(["convert", path, "-o", saved]));
  run(["sync", saved]);
  const commands = [
    ["info"],
    ...REPORTS.split(" ").map((kind) => ["report", kind]),
    ["report", "calls", "--function=*1*"],
    ["why"],
    ["diff", saved],
    ["events"],
    ...["timeline", "load", "flame", "counters", "gpu"].map((kind) => ["plot", kind, ...out("svg")]),
    ["plot", "flame", "--wall", ...out("svg")],
    ...["pftrace", "json", "db", "folded", "pprof", "html"].map((ending) => ["convert", ...out(ending)]),
    ["convert", "--from=1ms", ...out("weft")],
  ];
  for (const words of commands) {
    const title = words.filter((word) => !/^-o|^--fu|svg$/.test(word) && word !== saved).join(" ");
    note(title.replace(`${scratch}/out`, ""), timeCommand([...words, saved]));
    if (words[0] === "convert") rmSync(words.at(-1), { force: true });
  }
}

async function timeCalls(note, get) {
  const time = async (title, call, parameters) =>
    note(title, (await get(call, parameters).catch(() => null))?.ms ?? null);
  const opening = await get("trace");
  const trace = opening.json();
  const whole = { from: 0, to: trace.duration + 1 };
  await time("HTTP outline", "outline");
  const rows = await firstRows(get, 40);
  const event = trace.profiles.total ? { event: 0 } : { of: "slices" };
  note("HTTP trace", opening.ms);
  for (const [call, parameters] of [
    ["pixels", { ...whole, pixels: 2000, rows: rows.join() }],
    ["load", { ...whole, pixels: 2000 }],
    ["details", { ...whole, row: rows[0] }],
    ["report", { ...whole, kind: trace.hasSlices ? "slices" : "threads", sort: 1, find: "1", count: 160 }],
    ["durations", { ...whole, kind: trace.hasRuns ? "latency" : "slices" }],
    ["flame", { ...whole, ...event }],
    ["load-graphs", { ...whole, ...event, by: "function", buckets: 600, threshold: 0.5, graphs: -1 }],
    ["events", { first: 0, count: 100 }],
    ["event", { id: 0 }],
    ["locate", { ...whole, row: rows[0] }],
    ["search", { text: "no such text", start: 0, backwards: 0 }],
    ["slice", { id: 0 }],
    ["find-slice", { ...whole, text: "no such text", step: 0 }],
    ["why", whole],
    ["causes", { ...whole, path: 1 }],
    ["track", { name: "a", events: "sched_switch", field: "next_pid", ends: "sched_switch", endField: "prev_pid" }],
  ])
    await time(`HTTP ${call}`, call, parameters);
  const tables = {};
  for (const [table, column] of (await get("sql-schema")).json().rows) (tables[table] ??= []).push(`max("${column}")`);
  for (const table of "sched thread_state thread process slice flow counter track ftrace_event args perf_sample stack_profile_callsite stack_profile_frame".split(
    " ",
  ))
    await time(`SQL, every cell of ${table}`, "sql", { query: `select ${tables[table]} from ${table}` });
}

function timeLibrary(note, saved) {
  for (const line of String(run([built("tests/time_library"), saved]).stdout)
    .trim()
    .split("\n"))
    note(line.split(" ")[0], Number(line.split(" ")[1]));
}

const spelt = (ms) =>
  ms === null
    ? ""
    : ms === Infinity
      ? `over ${PATIENCE_MS}`
      : ms < 10
        ? ms.toFixed(1)
        : Math.round(ms).toLocaleString("en-US");

export async function survey(paths, scratch) {
  const table = new Map();
  const note = (title, ms) => table.set(title, [...(table.get(title) ?? []), ms]);
  const saved = `${scratch}/saved.weft`;
  for (const path of paths) {
    timeCommands(note, path, saved, scratch);
    await withViewer(saved, (get) => timeCalls(note, get));
    timeLibrary(note, saved);
  }
  console.log(`| ms | ${paths.map((path) => basename(path)).join(" | ")} |\n|---|${"--:|".repeat(paths.length)}`);
  for (const [title, times] of table) console.log(`| ${title} | ${times.map(spelt).join(" | ")} |`);
}
