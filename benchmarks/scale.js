// The traces of benchmarks/make-large: memory that stays bounded, and time that grows linearly.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { figure, heading, percentile, run, weft } from "./measure.js";
import { firstRows, withViewer } from "./viewer.js";

const BOUNDED = { atMost: 1024 };
const WIDEST_VIEW = 5e6;
const VIEWS = 100;

/** Follows the memory that the kernel cannot drop. Calling the result ends that, and gives the peak in MiB. */
function watchMemory(pid) {
  let peak = 0;
  const timer = setInterval(() => {
    const sizes = readFileSync(`/proc/${pid}/status`, "utf8").matchAll(/Rss(?:Anon|Shmem):\s+(\d+)/g);
    peak = Math.max(
      peak,
      [...sizes].reduce((sum, [, size]) => sum + size / 1024, 0),
    );
  }, 10);
  return () => (clearInterval(timer), peak);
}

/** After a pause, since a virtual machine has recycled pages at hand for a small trace, but never enough for a large one. */
async function measureCommand(...command) {
  run(["sleep", "4"]);
  const start = performance.now();
  const child = spawn(command[0], command.slice(1), { stdio: ["ignore", "ignore", "inherit"] });
  const stop = watchMemory(child.pid);
  const [status] = await once(child, "exit");
  const measured = { ms: performance.now() - start, mib: stop() };
  if (status !== 0) throw new Error(`${command.join(" ")} failed`);
  return measured;
}

async function measureViewer(get, pid, events) {
  const stop = watchMemory(pid);
  const trace = (await get("trace")).json();
  const rows = (await firstRows(get, 40)).join();
  const whole = { from: 0, to: trace.duration };
  await get("report", { ...whole, kind: "summary" });
  figure("view: the overview", (await get("load", { ...whole, pixels: 2000 })).ms, "ms");
  figure("view: the first page of events", (await get("events", { first: 0, count: 100 })).ms, "ms");
  const timeViews = async (span) => {
    const times = [];
    for (let i = 0; i < VIEWS; i++) {
      const from = Math.floor(((i * 0.618) % 1) * (trace.duration - span));
      times.push((await get("pixels", { from, to: from + span, pixels: 2000, rows })).ms);
    }
    return percentile(times, 0.5);
  };
  figure("view: 40 tracks of the whole trace, median", await timeViews(trace.duration), "ms");
  for (let shown = WIDEST_VIEW; shown >= 500; shown /= 100)
    figure(
      `view: 40 tracks over ${shown} events, median`,
      await timeViews(Math.ceil(trace.duration * Math.min(shown / events, 1))),
      "ms",
    );
  figure("view: peak memory", stop(), "MiB", BOUNDED);
}

export async function scale(paths) {
  for (const path of paths) {
    heading(`${basename(path)}: scale`);
    const facts = JSON.parse(run([weft, "info", "--format=json", path]).stdout);
    const opening = await measureCommand(weft, "info", path);
    figure("info", opening.ms, "ms");
    figure("info: for each event", (opening.ms * 1e6) / (facts.events + facts.slices), "ns");
    figure("info: peak memory", opening.mib, "MiB", BOUNDED);
    const report = await measureCommand(weft, "report", "summary", path);
    figure("report summary", report.ms, "ms");
    figure("report summary: peak memory", report.mib, "MiB", BOUNDED);
    figure(
      "the same under prlimit --data=1GiB",
      (await measureCommand("prlimit", `--data=${2 ** 30}`, weft, "report", "summary", path)).ms,
      "ms",
    );
    await withViewer(path, (get, pid) => measureViewer(get, pid, facts.events + facts.slices));
  }
}
