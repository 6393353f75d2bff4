// `weft info`, which does the whole import, beside what else opens the file.
import { spawnSync } from "node:child_process";
import { afterPause, built, cost, figure, race, run, weft } from "./measure.js";

const KSHARK_FLOORS = { "busy.v6.dat": 5, "busy.dat": 4 };
const hasPerfetto = spawnSync("trace_processor_shell", ["--version"]).status === 0;

function besideKernelShark({ path, name, saved, facts }) {
  const entries = Number(run([built("tests/kshark_load"), path]).stdout);
  const [ours, reopened, theirs] = race([
    [weft, "info", path],
    [weft, "info", saved],
    [built("tests/kshark_load"), path],
  ]);
  const isBusy = name in KSHARK_FLOORS;
  cost(`weft info (${facts.events} events)`, ours);
  cost("weft info, saved as .weft", reopened);
  cost(`libkshark load (${entries} entries)`, theirs);
  cost("weft info, after a pause", afterPause([weft, "info", path]));
  cost("libkshark load, after a pause", afterPause([built("tests/kshark_load"), path]));
  figure("speed, over libkshark's", theirs.ms / ours.ms, "x", isBusy && { atLeast: KSHARK_FLOORS[name] });
  figure("peak memory, over libkshark's", ours.mib / theirs.mib, "x", isBusy && { atMost: 0.5 });
  figure("speed of the .weft, over libkshark's", theirs.ms / reopened.ms, "x", isBusy && { atLeast: 20 });
}

function besidePerfetto({ path, name, facts }) {
  const isBusy = name === "busy.txt";
  const [ours, hashing] = race([
    [weft, "info", path],
    ["md5sum", path],
  ]);
  cost(`weft info (${facts.events} events)`, ours);
  cost("md5sum", hashing);
  figure("time, over md5sum's", ours.ms / hashing.ms, "x", isBusy && { atMost: 0.8 });
  figure("peak memory", ours.mib, "MiB", isBusy && { atMost: 400 });
  if (!hasPerfetto) return;
  const [theirs] = race([["trace_processor_shell", "-Q", "select count(*) from sched", path]], 1);
  cost("Perfetto", theirs);
  figure("speed, over Perfetto's", theirs.ms / ours.ms, "x", isBusy && { atLeast: 25 });
}

export function imports(trace) {
  if (trace.facts.format === "trace.dat") besideKernelShark(trace);
  else besidePerfetto(trace);
}
