import { expect } from "@playwright/test";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { needsPerfEvents, test, type Folder } from "./recording";

type Measurements = Record<string, { raw: number[]; unit: string; statistics: Record<string, number> }>;

const firstOf = (result: { tests: object }): Measurements => Object.values(result.tests)[0].measurements;
const measured = (folder: Folder, args: string) => firstOf(folder.json(`bench ${args}`));
const WALL = "Wall clock/Wall clock time";

test("all 34 names work in any case, and a wrong one gets the nearest", ({ folder }) => {
  const scaled = (stems: string[], endings: string[]) =>
    stems.flatMap((stem) => ["", ...endings].map((ending) => stem + ending));
  const names = [
    ...scaled(["wall_clock_timer", "wall_clock_timestamps", "scheduler_timer", "scheduler_timestamps"], ["_ms", "_s"]),
    ...scaled(["pmu", "mali", "opencl_memory_usage"], ["_k", "_m"]),
    ...scaled(["opencl_timer", "opencl_timestamps"], ["_us", "_ms", "_s"]),
    ...["wall_clock", "pmu_cycles", "pmu_instructions", "all", "none"],
  ];
  expect(names).toHaveLength(34);
  for (const name of names) {
    const result = folder.json(`bench -n 1 --instruments ${name.toUpperCase()} true`);
    expect(Object.keys({ ...firstOf(result), ...result.unavailable }).length > 0, name).toBe(name !== "none");
  }
  expect(folder.shell("./weft bench --instruments wal_clock_timer_m true")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("did you mean wall_clock_timer_ms?"),
  });
});

test("times have their scale and one raw value for each iteration, whatever is unavailable", ({ folder }) => {
  const { stdout, stderr } = folder.succeed(
    "./without_perf ./weft bench -n 4 -i wall_clock_timer_ms,wall_clock_timestamps_s,pmu_m --format json 'sleep 0.02'",
  );
  const measurements = firstOf(JSON.parse(stdout));
  const [starts, ends] = ["start", "end"].map(
    (which) => measurements[`Wall clock timestamps/[${which}]Wall clock time`].raw,
  );
  expect(stderr).toMatch(/pmu_cycles is unavailable: .*perf_event_open fails/);
  expect(Object.keys(measurements)).toHaveLength(3);
  expect(measurements[WALL]).toMatchObject({
    unit: "ms",
    raw: starts.map((start, i) => expect.closeTo((ends[i] - start) * 1000, 2)),
  });
  expect(starts).toHaveLength(4);
  expect(Math.abs(starts[0] - Date.now() / 1000)).toBeLessThan(60);
  expect(measurements[WALL].statistics.minimum).toBeGreaterThan(20);
  expect(measurements[WALL].statistics.minimum).toBeLessThan(40);
});

test("peak memory is that of the run alone", ({ folder }) => {
  const { tests } = folder.json("bench -n 2 -i memory './workload faults 0.01' ./empty");
  const [large, small] = Object.keys(tests).map((name) => tests[name].measurements["Memory/Peak resident"].statistics);
  expect(large.minimum).toBeGreaterThan(5000 * 4096);
  expect(small.maximum).toBeLessThan(1.2e6);
});

test("counters take in children, and waiting for a CPU is seen", ({ folder }) => {
  needsPerfEvents(folder);
  const two = "'./workload clock 0.3 & ./workload clock 0.3; wait'";
  const found = firstOf(
    JSON.parse(
      folder.succeed(
        `taskset -c 0 ./weft bench -n 1 -w 0 -i sched_s --count task-clock --shell sh ${two} --format json`,
      ).stdout,
    ),
  );
  expect(found["Counters/task_clock"].raw[0] / 1e9 / found["Scheduling/Running"].raw[0]).toBeCloseTo(1, 1);
  expect(found["Scheduling/Waiting for a CPU"].raw[0]).toBeGreaterThan(0.2);
});

test("marked regions are timed by name and launch", ({ folder }) => {
  const found = measured(folder, "-n 2 -i scheduler_timer_ms,scheduler_timestamps_ms './marked 2'");
  const [start, end] = ["start", "end"].map((which) => found[`SchedulerTimestamps/[${which}]nap #0`].raw[1]);
  expect(found["SchedulerTimer/nap #0"].raw[1]).toBeGreaterThan(20);
  expect(found["SchedulerTimer/nap #0"].raw[1]).toBeCloseTo(end - start, 2);
  expect(Object.keys(found).filter((key) => key.startsWith("SchedulerTimer/step #"))).toHaveLength(6);
});

test("OpenCL's times are those of the program's own events, and a leak is reported", ({ folder }) => {
  const { stdout, stderr } = folder.succeed(
    "./weft bench -n 1 -i opencl_timer,opencl_timestamps,opencl_memory_usage --format json './kernels times'",
  );
  const own = readFileSync(`${folder.path}/times`, "utf8").trim().split("\n");
  const found = firstOf(JSON.parse(stdout));
  for (const launch of [0, 1, 2]) {
    const name = `churn GWS[4096,1,1] LWS[64,1,1] #${launch}`;
    ["queued", "flushed", "start", "end"].forEach((stamp, i) =>
      expect(stdout).toContain(`"OpenCLTimestamps/[${stamp}]${name}":{"raw":[${own[4 * launch + i]}]`),
    );
    expect(found[`OpenCLTimer/${name}`]).toMatchObject({
      unit: "ns",
      raw: [Number(BigInt(own[4 * launch + 3]) - BigInt(own[4 * launch + 2]))],
    });
  }
  expect(
    ["Num buffers", "Max memory allocated", "Memory leaked"].map((name) => found[`OpenCLMemoryUsage/${name}`].raw[0]),
  ).toEqual([5, 31500, 1000]);
  expect(stderr).toContain("leaks 1 OpenCL buffer of 1000 bytes");

  folder.succeed("./weft record ./kernels");
  const inside = `select count(*) kernels from slice k join slice l on l.name = 'launch' and k.ts >= l.ts and k.ts + k.dur <= l.ts + l.dur  where k.category = 'opencl'`;
  expect(folder.json(`sql "${inside}"`)).toEqual([{ kernels: 3 }]);
});

test("the gate's status tells a regression from a pass, and from not knowing", ({ folder }) => {
  const gate = (args: string) => folder.shell(`./weft bench --fail-if-slower 50% ${args}`);
  expect(gate("'sleep 0.01' 'sleep 0.04'")).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/\nslower: `sleep 0.04` takes [23]\.\d+ times/),
  });
  expect(gate("'sleep 0.04' 'sleep 0.01'")).toMatchObject({ status: 0, stdout: expect.stringContaining("\nfaster: ") });
  expect(gate("-n 1 true true").status).toBe(4);
});

test("commands take turns after their preparation, and values stay text", ({ folder }) => {
  folder.succeed("./weft bench -n 12 -w 2 --shell sh --prepare 'echo . >>log' --parameter 'x=a,b;c' 'echo {x} >>log'");
  const rounds = readFileSync(`${folder.path}/log`, "utf8").match(/(.+\n){4}/g) as string[];
  expect(rounds).toHaveLength(14);
  expect(new Set(rounds)).toEqual(new Set([".\na\n.\nb;c\n", ".\nb;c\n.\na\n"]));
  expect(Object.keys(folder.json("bench -n 1 --parameter n=1..2:0.5 'echo {n}' true").tests)).toEqual([
    "echo 1",
    "true (n=1)",
    "echo 1.5",
    "true (n=1.5)",
    "echo 2",
    "true (n=2)",
  ]);
  expect(folder.succeed(`./weft bench -n 2 -i wall_clock --format markdown 'echo "a|<b>"'`).stdout).toContain(
    '| echo "a\\|\\<b\\>" | Wall clock time | ',
  );
  expect(folder.succeed("./weft bench -n 2 -i wall_clock --format csv true true").stdout).toMatch(
    /^command,measurement,unit,runs,mean,.*\ntrue,Wall.*\ntrue #2,Wall.*,true,/,
  );
});

test("a failure stops it, and shows what the command printed", ({ folder }) => {
  const third = "'echo x >>log; echo run $(wc -l <log); test $(wc -l <log) -lt 3'";
  for (const [args, status, message] of [
    [`--shell sh ${third}`, 1, "failed with status 1, and printed:\n  run 3\n"],
    ["--timeout 100ms 'sleep 30'", 1, "stopped after 100 ms by --timeout"],
    ["no-such-command", 1, "command not found"],
    ["'yes | head'", 2, "needs a shell"],
  ] as const)
    expect(folder.shell(`./weft bench ${args}`)).toMatchObject({
      status,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  folder.succeed("./weft bench -n 2 'head -c 50000000 /dev/zero'");
});

test("Ctrl-C gives the results so far", async ({ folder }) => {
  const bench = folder.start("./weft bench -n 1000 --format json 'sleep 0.05' >out");
  await sleep(1000);
  process.kill(-Number(bench.pid), "SIGINT");
  expect((await once(bench, "exit"))[0]).toBe(130);
  expect(firstOf(JSON.parse(readFileSync(`${folder.path}/out`, "utf8")))[WALL].raw.length).toBeGreaterThan(3);
});

test("--record has a slice for each extra run", ({ folder }) => {
  folder.succeed("./weft bench -n 1 --record runs.weft 'sleep 0.03' true");
  expect(folder.json("report slices runs.weft")).toMatchObject([
    { name: "sleep 0.03", count: 3 },
    { name: "true", count: 3 },
  ]);
});

test("diff reads an edited result rightly, or says what is wrong with it", ({ folder }) => {
  const times = Array.from({ length: 12 }, (_, i) => 100 + (i % 3));
  const result = (wall: object, cycles: object = {}) =>
    JSON.stringify({
      tests: {
        "./a": {
          measurements: {
            [WALL]: { raw: times, unit: "us", ...wall },
            "PMU Counter/CPU cycles": { raw: times.map((time) => time * 2000), unit: "cycles", ...cycles },
          },
        },
        b: { measurements: { [WALL]: { raw: times, unit: "s" } } },
      },
    });
  const diff = (text: string, after = "after.json") => {
    writeFileSync(`${folder.path}/after.json`, text);
    return folder.shell(`./weft diff before.json ${after} --format csv`);
  };
  writeFileSync(`${folder.path}/before.json`, result({}));
  const { stdout } = diff(result({}));
  expect(stdout).toMatch(/\n.\/a \(after\),PMU Counter\/CPU cycles,cycles,12,202000,.*,same\n/);
  for (const text of [
    result({ unit: " US " }),
    result({ unit: "µs", raw: times.map(String) }),
    result({}, { unit: "K cycles", raw: times.map((time) => time * 2) }),
    result({}).replace("./a", ".\\/a"),
  ])
    expect(diff(text), text).toMatchObject({ status: 0, stdout, stderr: "" });
  expect(diff(result({}), "<(gzip <after.json)")).toMatchObject({ status: 0, stdout });
  folder.succeed("gzip <before.json >before.json.gz && xz <after.json >after.json.xz");
  expect(folder.succeed("./weft diff before.json.gz after.json.xz --format csv").stdout).toBe(stdout);

  for (const [text, status, message] of [
    [result({ unit: "sec" }), 1, 'after.json: the wall clock time of `./a`: its unit is "sec"'],
    [result({ raw: [1, "1,5"] }), 1, 'raw[1] is "1,5"'],
    [result({ raw: [1, 2, -3] }), 1, 'raw[2] is "-3"'],
    [result({ raw: [null] }), 1, "has no wall clock times of `./a`"],
    [result({}).replace("]", ",]"), 1, "after.json is not valid JSON"],
    [result({}).slice(0, -9), 1, "cut short"],
    ["", 1, "it is empty"],
    [result({}, { unit: "ticks" }), 0, 'CPU cycles was not compared: its unit is "ticks", and was "cycles"'],
    [result({}, { raw: [["1", "2"]] }), 0, "CPU cycles was left out: raw[0][0]"],
  ] as const)
    expect(diff(text), text).toMatchObject({ status, stderr: expect.stringContaining(message) });
});

test("a parameter reaches a shell's command as it is, in any quotes", ({ folder }) => {
  writeFileSync(`${folder.path}/script`, `printf '%s|' {x} "<{x}>" '<{x}>' >said`);
  folder.succeed(`./weft bench -n 1 --shell sh --parameter "x=a  \\$b'c\\"" "$(cat script)"`);
  const value = `a  $b'c"`;
  expect(readFileSync(`${folder.path}/said`, "utf8")).toBe(`${value}|<${value}>|<${value}>|`);
});

test("a command that hangs while it is explained is stopped by --timeout", ({ folder }) => {
  needsPerfEvents(folder);
  const hangs = "if [ -e ran ]; then sleep 60; fi; sleep 0.34; touch ran";
  const { stderr } = folder.shell(`./weft bench -n 1 -w 0 --timeout 1s --explain --shell sh true '${hangs}'`);
  expect(stderr).toContain("stopped by --timeout while it was recorded");
});
