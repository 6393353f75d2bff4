// Records programs of our own with the real perf, and compares weft with it.
import { expect, test } from "@playwright/test";
import { copyFileSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { inProject, output, program, run } from "./weft";

const canRecord = run("perf", ["record", "-N", "-e", "cpu-clock:u", "-o", "-", "true"]).status === 0;
test.skip(!canRecord, "perf may not record here; see /proc/sys/kernel/perf_event_paranoid");

/** A folder of the test's own, which is also the home that holds perf's cache. */
function workshop() {
  const folder = test.info().outputPath();
  mkdirSync(`${folder}/bin`, { recursive: true });
  const inFolder = (command: string, args: string[], env = {}) =>
    output(command, args, {
      cwd: folder,
      env: { ...process.env, HOME: folder, XDG_CACHE_HOME: folder, DEBUGINFOD_URLS: "", ...env },
    });
  return {
    folder,
    inFolder,
    compile: (...flags: string[]) =>
      inFolder("cc", [
        "-O2",
        "-g",
        "-D_GNU_SOURCE",
        "-pthread",
        "-Wl,--build-id",
        ...flags,
        inProject("examples/known.c"),
        "-o",
        "bin/known",
      ]),
    record: (...options: string[]) =>
      inFolder("perf", ["record", "-e", "cpu-clock:u", "-F", "1999", ...options, "bin/known"]),
    rows: (args: string[], env = {}) => JSON.parse(inFolder(program, [...args, "--format=json"], env)),
  };
}

const BY_THREAD_AND_FUNCTION = `select count(*) || ' ' || comm || ' ' || f.name as line from perf_sample
  join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on f.id = frame_id
  join stack_profile_mapping m on m.id = mapping where m.name like '%/known' and f.name != '' group by comm, f.name`;

for (const [name, flags, options] of [
  ["frame pointers", ["-fno-omit-frame-pointer", "-no-pie"], ["-g", "--switch-events"]],
  ["DWARF", ["-fomit-frame-pointer"], ["--call-graph", "dwarf,4096", "-z"]],
] as const) {
  test(`a recording by ${name} agrees with perf report and perf script`, () => {
    const { folder, inFolder, compile, record, rows } = workshop();
    compile(...flags);
    record(...options);
    const theirs = inFolder("perf", [
      "report",
      "--stdio",
      "--no-children",
      "-g",
      "none",
      "-d",
      "known",
      "-F",
      "sample,comm,sym",
      "-t",
      "|",
    ])
      .split("\n")
      .filter((line) => line.includes("[.]") && !line.includes("[.] 0x"))
      .map((line) =>
        line
          .replace("[.]", "")
          .split("|")
          .map((field) => field.trim())
          .join(" "),
      );
    expect(theirs.length).toBeGreaterThanOrEqual(4);
    writeFileSync(`${folder}/script.txt`, inFolder("perf", ["script", "--no-inline"]));
    for (const file of ["perf.data", "script.txt"]) {
      const ours = rows(["sql", BY_THREAD_AND_FUNCTION, file]).map(({ line }: { line: string }) => line);
      expect(ours.sort()).toEqual(theirs.sort());
    }
    const calls = (file: string) =>
      rows(["report", "calls", "--function", "*_work", file]).map(
        (call: Record<string, string>) => `${call.relation} ${call.function} ${call.samples}`,
      );
    expect(calls("perf.data")).toEqual(calls("script.txt"));
    expect(calls("perf.data")[0]).toMatch(
      name === "DWARF" ? /^caller worker / : /^caller (worker|start_thread|\[unknown\]) /,
    );

    const source = readFileSync(inProject("examples/known.c"), "utf8").split("\n");
    const [hottest] = rows(["report", "lines", "--function", "heavy_work", "perf.data"]);
    expect(hottest.inlined).toBe("spin");
    expect(source[hottest.line - 1]).toMatch(/x = x \*|while \(rounds/);
    if (name === "DWARF") return;
    const [napper] = rows(["report", "threads", "--thread", "napper", "perf.data"]);
    expect(napper.sleeping_ns).toBeGreaterThanOrEqual(20 * 50e6 * 0.99);
  });
}

test("symbols come from wherever the same build is, and never from another", () => {
  const { folder, inFolder, compile, record, rows } = workshop();
  const at = (path: string) => `${folder}/${path}`;
  const hottest = (args: string[] = [], env = {}) =>
    rows(["report", "functions", "perf.data", ...args], env)[0].function;
  compile();
  record();
  const id = String(/Build ID: (\w+)/.exec(inFolder("readelf", ["-n", "bin/known"]))?.[1]);
  inFolder(program, ["convert", "perf.data", "-o", "saved.weft"]);
  renameSync(at("bin/known"), at("original"));
  compile("-Dheavy_work=impostor");
  expect(hottest(), "from perf's cache").toBe("heavy_work");

  rmSync(at(".debug"), { recursive: true });
  expect(hottest()).toBe("[unknown]");
  expect(rows(["info", "perf.data"]).warnings[0].message).toContain("bin/known (the one here is another build)");
  expect(rows(["report", "functions", "saved.weft"])[0].function).toBe("heavy_work");

  mkdirSync(at(`root${folder}/bin`), { recursive: true });
  copyFileSync(at("original"), at(`root${folder}/bin/known`));
  expect(hottest(["--symfs", "root"])).toBe("heavy_work");

  mkdirSync(at(`server/buildid/${id}`), { recursive: true });
  copyFileSync(at("original"), at(`server/buildid/${id}/executable`));
  expect(hottest([], { DEBUGINFOD_URLS: `file://${at("server")}` })).toBe("heavy_work");

  inFolder("objcopy", ["--only-keep-debug", "--compress-debug-sections", "original", "known.debug"]);
  inFolder("objcopy", ["--strip-all", "--add-gnu-debuglink=known.debug", "original", "known"]);
  expect(rows(["report", "lines", "perf.data"])[0], "beside the trace").toMatchObject({
    function: "heavy_work",
    inlined: "spin",
  });
});

test("without build ids, a program that was rebuilt since is not used", () => {
  const { compile, record, rows } = workshop();
  compile();
  record("--no-buildid");
  expect(rows(["report", "functions", "perf.data"])[0].function).toBe("heavy_work");
  compile("-Dheavy_work=impostor");
  expect(rows(["report", "functions", "perf.data"])[0].function).toBe("[unknown]");
});

test("C++ and Rust names are demangled", () => {
  const { compile, record, rows } = workshop();
  compile("-Dheavy_work=_ZN5shape6CircleIdE4areaEv", "-Dlight_work=_ZN4core3fmt5write17h0123456789abcdefE");
  record("-N");
  const names = rows(["report", "functions", "perf.data", "--limit", "2"]).map(
    (row: { function: string }) => row.function,
  );
  expect(names).toEqual(["shape::Circle<double>::area", "core::fmt::write"]);
});

test("pprof output is what protoc reads as a profile", () => {
  const { folder, inFolder, compile, record, rows } = workshop();
  compile();
  record("-N");
  inFolder(program, ["convert", "perf.data", "-o", "out.pprof"]);
  // As much of pprof's profile.proto as is checked.
  writeFileSync(
    `${folder}/p.proto`,
    `syntax = "proto3";
    message Sample { repeated uint64 location = 1; repeated int64 value = 2; }
    message Line { uint64 function = 1; }
    message Location { uint64 id = 1; repeated Line line = 4; }
    message Function { uint64 id = 1; int64 name = 2; }
    message Profile { repeated Sample sample = 2; repeated Location location = 4; repeated Function function = 5; repeated string text = 6; }`,
  );
  const input = gunzipSync(readFileSync(`${folder}/out.pprof`));
  const decoded = output("protoc", ["--decode=Profile", "p.proto"], { cwd: folder, input });
  const numbers = (text: string, name: string) =>
    [...text.matchAll(new RegExp(` ${name}: (\\d+)`, "g"))].map((match) => Number(match[1]));
  const messages = (name: string) => decoded.match(new RegExp(`^${name} \\{[^]*?^\\}`, "gm")) ?? [];
  const byId = (name: string, id?: number) => messages(name).find((message) => numbers(message, "id")[0] === id) ?? "";
  const texts = [...decoded.matchAll(/^text: "(.*)"$/gm)].map((match) => match[1]);
  const namesOf = (sample: string) =>
    numbers(byId("location", numbers(sample, "location")[0]), "function").map(
      (id) => texts[numbers(byId("function", id), "name")[0]],
    );
  const heavy = messages("sample").filter((sample) => namesOf(sample).at(-1) === "heavy_work");
  const sum = (index: number) => heavy.reduce((total, sample) => total + numbers(sample, "value")[index], 0);
  expect(rows(["report", "functions", "perf.data"])[0]).toMatchObject({
    function: "heavy_work",
    self_samples: sum(0),
    self_period: sum(1),
  });
  expect(heavy.map((sample) => namesOf(sample).join())).toContain("spin,heavy_work");
});
