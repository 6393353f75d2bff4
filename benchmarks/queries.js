// Ten typical queries through libweft, each to its last row, on a trace that is open already.
import { built, figure, run } from "./measure.js";

// Perfetto's times for the first two queries on busy.dat's events, on a machine like that of docs/performance.md.
const PERFETTO_BY_THREAD_MS = 110;
const PERFETTO_BY_STATE_MS = 250;

function typicalQueries({ start_ns, duration_ns }) {
  const middle = Math.floor(start_ns + duration_ns / 2);
  return [
    ["time by thread", "select utid, sum(dur) from sched group by utid", PERFETTO_BY_THREAD_MS * 1.5],
    ["time by state", "select state, sum(dur) from thread_state group by state", PERFETTO_BY_STATE_MS * 1.5],
    ["time by thread, from the report", "select utid, running_ns from report_threads", PERFETTO_BY_THREAD_MS / 10],
    [
      "time by state, from the report",
      "select sum(running_ns), sum(runnable_ns), sum(sleeping_ns), sum(blocked_ns) from report_threads",
      PERFETTO_BY_STATE_MS / 10,
    ],
    ["one second of sched", `select * from sched where ts between ${middle} and ${middle + 1e9}`, 2],
    [
      "busiest threads, by a join",
      "select name, sum(dur) d from sched join thread using (utid) group by utid order by d desc limit 5",
    ],
    ["longest runs", "select * from sched order by dur desc limit 10"],
    ["events by name", "select name, count(*) from ftrace_event group by name"],
    [
      "events by a field",
      "select count(*) from ftrace_event where name = 'sched_migrate_task' and extract_arg(arg_set_id, 'dest_cpu') = 3",
    ],
    ["percentiles of slices", "select name, median(dur), percentile(dur, 99) from slice group by name"],
  ];
}

export function queries({ path, name, facts }) {
  for (const [title, sql, atMost] of typicalQueries(facts)) {
    const [first, later] = String(run([built("tests/time_queries"), path, sql]).stdout).split(" ");
    figure(
      `${title} (first run ${Number(first).toFixed(1)})`,
      Number(later),
      "ms",
      name === "busy.dat" && atMost && { atMost },
    );
  }
}
