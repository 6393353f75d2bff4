import { expect } from "@playwright/test";
import { once } from "node:events";
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { needsPerfEvents, sum, test, type Folder } from "./recording";
import { inProject, output } from "./weft";

const recordings = (folder: Folder) =>
  readdirSync(folder.path)
    .filter((name) => name.includes(".weft"))
    .sort();
const seconds = ({ start_ns, end_ns }: { start_ns: number; end_ns: number }) => (end_ns - start_ns) / 1e9;
const totalPercent = (folder: Folder, name: string, file = "") =>
  folder.json(`report functions ${file} --function ${name}`)[0].total_percent;
const NAPS = `sql "select count(*) naps, count(blocked_function) placed from thread_state join thread using (utid)
  where name = 'napper' and state = 'S' and dur > 4e7"`;

/** A hypervisor may take a CPU from a running thread. That time is on the timeline, but not in getrusage. */
function watchTheft() {
  const read = () => Number(readFileSync("/proc/stat", "utf8").split(/ +/)[8]) * 1e7;
  const before = read();
  return () => read() - before;
}

function expectRunTime(folder: Folder, used: number, stolen = 0) {
  const running = sum(folder.json("report threads"), "running_ns");
  expect(running).toBeGreaterThan(used * 0.97);
  expect(running).toBeLessThan(used * 1.03 + stolen);
}

test("a program without frame pointers has its known profile, sleeps and CPU time", ({ folder }) => {
  needsPerfEvents(folder);
  const stolen = watchTheft();
  const { stderr, stdout } = folder.succeed("./weft record -- bash -c './known; times'");
  const allowance = stolen();
  expect(stderr).toMatch(
    /recorded .* of CPU time, to recording.weft.*\n +7\d\.\d% +heavy_work[^]*sudo weft record[^]*run: weft\n/,
  );
  const [heavy, light] = ["heavy_work", "light_work"].map((name) => folder.json(`report calls --function ${name}`));
  expect(heavy[0].samples / light[0].samples).toBeGreaterThan(2.3);
  expect(heavy[0].samples / light[0].samples).toBeLessThan(3.9);
  for (const rows of [heavy, light])
    expect(rows).toMatchObject([{ function: "worker", samples: rows[1].samples }, { relation: "itself" }]);
  expect(folder.json(NAPS)[0].naps).toBe(20);
  expect(folder.json(NAPS)[0].placed).toBeGreaterThan(14);
  expect(folder.json("report functions -e waits --function napper")[0].total_samples).toBeGreaterThan(14);
  const used = [...stdout.matchAll(/0m([\d.]+)s/g)].reduce((total, match) => total + Number(match[1]) * 1e9, 0);
  expectRunTime(folder, used, allowance);

  const file = `${folder.path}/recording.weft`;
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file).includes("open-sesame")).toBe(false);
});

test("deep stacks and the vDSO are unwound, unless that is not wanted", ({ folder }) => {
  needsPerfEvents(folder);
  folder.succeed("./weft record ./workload deep 0.3");
  expect(totalPercent(folder, "main")).toBeGreaterThan(95);
  folder.succeed("./weft record ./workload clock 0.3");
  expect(folder.json("report binaries")[0].binary).toBe("[vdso]");
  expect(totalPercent(folder, "main")).toBeGreaterThan(95);
  folder.succeed("./weft record --stacks none -F 200 ./workload deep 0.3");
  expect(folder.json('sql "select max(depth) depth from stack_profile_callsite"')).toEqual([{ depth: 0 }]);
  expect(folder.json("info").samples).toBeLessThan(70);
});

test("page faults and a group of counters agree with getrusage", ({ folder }) => {
  needsPerfEvents(folder);
  const [time, faults] = folder
    .succeed("./weft record --count task-clock,minor-faults ./workload faults 0.3")
    .stdout.split(" ")
    .map(Number);
  const counted = Object.fromEntries(
    folder.json("report counters --by thread").map((row: { counter: string }) => [row.counter, row]),
  );
  expect(counted.page_faults.value / faults).toBeCloseTo(1, 1);
  expect(counted.minor_faults.value).toBe(counted.page_faults.value);
  expect(counted.task_clock.value / time).toBeCloseTo(1, 1);
  expect(counted.task_clock.coverage).toBeGreaterThan(0.9);
  expect(folder.json("report levels --counter memory_resident")[0].maximum).toBeGreaterThan(1e6);
});

test("what cannot be recorded is refused before the command runs", ({ folder }) => {
  needsPerfEvents(folder);
  for (const [options, status, message] of [
    ["--count context-switches", 1, "would read 0"],
    ["-e no-such-event", 2, "no event is called"],
    ["-e sched:sched_switch", 1, "needs root"],
    ["-a", 1, "takes root"],
    ["-F 100000000", 2, "perf_event_max_sample_rate"],
    ["--stacks lbr", 2, "dwarf, fp or none"],
    ["-o nowhere/x.weft", 1, "No such file"],
  ] as const)
    expect(folder.shell(`./weft record ${options} -- echo ran`), options).toMatchObject({
      status,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  expect(folder.shell("./weft record no-such-command")).toMatchObject({
    status: 127,
    stderr: expect.stringContaining("not found"),
  });
  expect(recordings(folder)).toEqual([]);
});

test("the command keeps its arguments, streams and status, and no recording is lost", ({ folder }) => {
  expect(folder.shell("echo in | ./weft record -q sh -c 'cat; echo $*; exit 7' - -- -q")).toMatchObject({
    status: 7,
    stdout: "in\n-- -q\n",
    stderr: "",
  });
  const first = readFileSync(`${folder.path}/recording.weft`);
  expect(folder.shell("./weft record sh -c 'kill -SEGV $$'").status).toBe(139);
  folder.succeed("./weft record --duration 200ms sleep 30");
  expect(seconds(folder.json("info"))).toBeLessThan(1);
  expect(recordings(folder)).toEqual(["recording.weft", "recording.weft.old", "recording.weft.old.1"]);
  expect(readFileSync(`${folder.path}/recording.weft.old.1`)).toEqual(first);
});

for (const launcher of ["", "./without_perf"]) {
  test(`every mark of threads and children is kept ${launcher}`, ({ folder }) => {
    folder.succeed(`./marked 10 && ${launcher} ./weft record ./marked 200000`);
    expect(
      folder.json('sql "select name, count(*) count, max(depth) depth, min(dur) >= 0 ended from slice group by 1"'),
    ).toEqual(
      ["child", "joined", "main", "nap", "step", "thread"].map((name) => ({
        name,
        count: name === "step" ? 600000 : 1,
        depth: Number(name === "step"),
        ended: 1,
      })),
    );
    expect(folder.json("report slices").find(({ name }: { name: string }) => name === "nap").total_ns).toBeGreaterThan(
      20e6,
    );
    expect(folder.json("report levels --counter depth")).toMatchObject([{ first: 1.5, last: -4 }]);
  });
}

test("mark.h is strict C and C++", () => {
  for (const language of ["-xc -std=c99", "-xc++ -std=c++11"])
    output(
      "cc",
      [
        ...language.split(" "),
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "-fsyntax-only",
        `-I${inProject("include")}`,
        "-",
      ],
      {
        input: '#include <weft/mark.h>\nint main(void) { WEFT_MARK_SCOPE("a"); return 0; }\n',
      },
    );
});

test("without perf events, /proc gives states and CPU time", ({ folder }) => {
  expect(folder.succeed("./without_perf ./weft record ./known").stderr).toContain("perf_event_open fails");
  const napper = folder.json("report threads --thread napper")[0];
  expect(napper.sleeping_ns / 1e9).toBeCloseTo(1, 0);
  const time = Number(folder.succeed("./without_perf ./weft record ./workload deep 0.5").stdout.split(" ")[0]);
  expectRunTime(folder, time);
});

test("a running process is recorded with its names, and goes on", async ({ folder }) => {
  needsPerfEvents(folder);
  const busy = folder.start("./workload deep 20");
  await sleep(100);
  folder.succeed(`./weft record -p ${busy.pid} --duration 300ms`);
  expect(busy.kill()).toBe(true);
  expect(seconds(folder.json("info"))).toBeCloseTo(0.3, 0);
  expect(folder.json("report threads")).toMatchObject([{ name: "workload", tid: busy.pid }]);
  expect(totalPercent(folder, "main")).toBeGreaterThan(95);
});

test("Ctrl-C leaves a whole file", async ({ folder }) => {
  const recorder = folder.start("./weft record ./workload deep 20");
  await sleep(700);
  process.kill(-Number(recorder.pid), "SIGINT");
  expect((await once(recorder, "exit"))[0]).toBe(130);
  expect(recordings(folder)).toEqual(["recording.weft"]);
  expect(folder.json("info").warnings).toEqual([]);
});

test("under nohup, a hangup ends neither a recording nor a benchmark", ({ folder }) => {
  const script = "kill -HUP $WEFT; sleep 0.3";
  const underNohup = (args: string) => `export WEFT=$$; exec nohup ./weft ${args}`;
  folder.succeed(underNohup(`record sh -c '${script}; sleep 2'`));
  expect(seconds(folder.json("info"))).toBeGreaterThan(2.3);
  expect(folder.succeed(underNohup(`bench -n 1 -w 0 --shell sh '${script}'`)).stdout).toContain("(1 run)");
});

test("after kill -9, a bare weft finds the journal, which holds all but the last second", async ({ folder }) => {
  needsPerfEvents(folder);
  folder.succeed("./weft record true");
  const recorder = folder.start("./weft record ./workload deep 20");
  await sleep(2000);
  expect(folder.shell("./weft record true").stderr).toContain("another weft is recording");
  process.kill(-Number(recorder.pid), "SIGKILL");
  await once(recorder, "exit");
  expect(seconds(folder.json("info"))).toBeGreaterThan(1);
  expect(totalPercent(folder, "main")).toBeGreaterThan(95);
  expect(folder.shell("timeout 1 ./weft").stderr).toContain("recording.weft.journal: the file is cut short");
  const whole = seconds(folder.json("info"));
  folder.succeed("cp *.journal bad; printf XXXX | dd of=bad bs=1 seek=$(($(stat -c %s bad) / 2)) conv=notrunc");
  expect(seconds(folder.json("info bad"))).toBeLessThan(whole * 0.7);
  folder.succeed("./weft record true");
  expect(existsSync(`${folder.path}/recording.weft.journal.old`)).toBe(true);
});

test("when no more can be written, the command goes on and the journal opens", ({ folder }) => {
  needsPerfEvents(folder);
  const result = folder.shell("ulimit -f 12; ./weft record ./workload deep 3");
  expect(result).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^\d+ \d+\n$/),
    stderr: expect.stringContaining("is in recording.weft.journal"),
  });
  expect(folder.json("info").samples).toBeGreaterThan(50);
});

test("lost samples are shown with their CPU and time", async ({ folder }) => {
  needsPerfEvents(folder);
  const { stderr } = folder.succeed(`./weft record sh -c 'kill -STOP $PPID; ./workload deep 0.8; kill -CONT $PPID'`);
  expect(stderr).toMatch(/CPU \d+ lost \d+ samples between 0\.\d+ s and \d\.\d+ s/);
  expect(sum(folder.json("report counters --by cpu --counter lost_samples"), "value")).toBe(
    folder.json("info").lost_events,
  );
});

test("--last keeps the end, in bounded space, with its names", async ({ folder }) => {
  needsPerfEvents(folder);
  const recorder = folder.start("./weft record --last 400ms sh -c './workload clock 0.5; ./workload deep 3'");
  await sleep(3000);
  folder.succeed("cp recording.weft.journal copy");
  expect((await once(recorder, "exit"))[0]).toBe(0);
  expect(seconds(folder.json("info copy"))).toBeLessThan(1.5);
  expect(seconds(folder.json("info"))).toBeCloseTo(0.4, 6);
  for (const file of ["copy", "recording.weft"]) {
    expect(folder.json(`report threads ${file}`)[0].name).toBe("workload");
    expect(totalPercent(folder, "descend*", file)).toBeGreaterThan(95);
  }
});

test("an NVIDIA GPU is read through its library", ({ folder }) => {
  copyFileSync(inProject("build/tests/libfake_nvml.so"), `${folder.path}/libnvidia-ml.so.1`);
  expect(folder.succeed("LD_LIBRARY_PATH=. ./weft record --list").stdout).toContain("GPU 0: power_draw (W)");
  folder.succeed("LD_LIBRARY_PATH=. ./weft record sleep 0.4");
  expect(folder.json("report gpu")).toContainEqual(
    expect.objectContaining({ gpu: "GPU 0", frequency_hz: 1410e6, utilisation_percent: 75 }),
  );
  expect(folder.json("report power")).toContainEqual(expect.objectContaining({ device: "GPU 0", mean_power: 250 }));
  const levels = `select distinct name, value from counter join track t on t.id = track_id
    where name in ('memory_used', 'power_draw', 'temperature_gpu') order by name`;
  const values = () => folder.json(`sql "${levels}"`).map((row: { value: number }) => row.value);
  expect(values()).toEqual([3e6, 250, 61]);
  folder.succeed("OLD_DRIVER=1 LD_LIBRARY_PATH=. ./weft record sleep 0.4");
  expect(values()).toEqual([3.5e6, 90, 61]);
});

test("a program goes on being recorded when a later thread execs", ({ folder }) => {
  needsPerfEvents(folder);
  const used = Number(folder.succeed("./weft record --count task-clock ./workload exec 0.3").stdout.split(" ")[0]);
  const threads = folder.json("report threads");
  expect(sum(threads, "running_ns")).toBeGreaterThan(0.9 * used);
  expect(sum(threads, "unknown_ns")).toBeLessThan(0.1 * used);
  expect(folder.json("report processes")).toHaveLength(1);
  expect(sum(folder.json("report counters --counter 'task*'"), "value")).toBeLessThan(1.5 * used);
});
