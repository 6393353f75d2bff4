// Timing, and the table of results.
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const built = (name) => join(import.meta.dirname, "../build", name);
export const weft = built("weft");

export function percentile(values, share) {
  return [...values].sort((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export function run(command, stdout = "pipe") {
  const result = spawnSync(command[0], command.slice(1), { stdio: ["ignore", stdout, "pipe"], maxBuffer: 1 << 30 });
  if (result.status !== 0) throw new Error(`${command.join(" ")} failed: ${result.error ?? result.stderr}`);
  return result;
}

function runOnce(command) {
  const start = performance.now();
  const { stderr } = run(["/usr/bin/time", "--format=%M", ...command], "ignore");
  return { ms: performance.now() - start, mib: Number(String(stderr).trim().split("\n").at(-1)) / 1024 };
}

/** Whole-process wall time and peak memory of each command: medians of runs in a row, after two to warm up. */
export function race(commands, runs = 7) {
  return commands.map((command) => {
    const samples = Array.from({ length: runs + Math.min(runs, 2) }, () => runOnce(command)).slice(-runs);
    const median = (key) =>
      percentile(
        samples.map((sample) => sample[key]),
        0.5,
      );
    return { ms: median("ms"), mib: median("mib") };
  });
}

/** The same for runs that each follow a pause, in which a virtual machine may hand free memory to its host. */
export function afterPause(command) {
  const samples = Array.from({ length: 3 }, () => run(["sleep", "3"]) && runOnce(command));
  return samples.sort((a, b) => a.ms - b.ms)[1];
}

/** Calls `work` with a function that times a command line, as an ordinary user unless told otherwise, in a new folder that has `files`. */
export function inOrdinaryFolder(files, work) {
  const folder = mkdtempSync(join(tmpdir(), "weft-"));
  const options = {
    cwd: folder,
    env: { PATH: "/usr/bin:/bin", HOME: folder },
    encoding: "utf8",
    ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }),
  };
  chmodSync(folder, 0o777);
  for (const [name, path] of Object.entries(files)) copyFileSync(path, join(folder, name));
  try {
    work((line, asCaller) => {
      const [command, ...words] = Array.isArray(line) ? line : line.split(" ");
      const start = performance.now();
      const { status, stdout, stderr } = spawnSync(
        command,
        words,
        asCaller ? { ...options, uid: undefined, gid: undefined } : options,
      );
      if (status !== 0) throw new Error(`${line} failed: ${stderr}`);
      return { ms: performance.now() - start, stdout };
    }, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const rounded = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));

export function heading(text) {
  console.log(`\n${text}`);
}

/** `floor` is { atLeast } or { atMost }, or nothing. */
export function figure(name, value, unit, floor) {
  const misses = floor && (value < floor.atLeast || value > floor.atMost);
  const bound = floor && ("atLeast" in floor ? `at least ${floor.atLeast}` : `at most ${floor.atMost}`);
  const verdict = floor ? `${misses ? "MISSED" : "ok"} (${bound})` : "";
  console.log(`  ${name.padEnd(58)} ${rounded(value).padStart(8)} ${unit.padEnd(4)} ${verdict}`.trimEnd());
  if (misses) process.exitCode = 1;
}

export function cost(name, { ms, mib }) {
  console.log(`  ${name.padEnd(58)} ${rounded(ms).padStart(8)} ms   ${rounded(mib)} MiB`);
}
