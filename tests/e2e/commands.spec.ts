import { expect, test } from "@playwright/test";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { json, knownDat, knownText, output, overrunText, program, run, weft } from "./weft";

type Row = Record<string, number | string | null>;

const plainText = () => Buffer.from(output("xz", ["-dc", knownText]));
const shell = (script: string) => run("bash", ["-c", script, program, knownDat]);

/** Text has microseconds, so each of `parts` times that are added up may be off by one. */
function expectSameRecording(binary: Row[], text: Row[], parts: (row: Row) => number) {
  const key = (row: Row) => `${row.tid ?? row.pid ?? row.cpu} ${row.name}`;
  expect(text.map(key).sort()).toEqual(binary.map(key).sort());
  for (const row of binary) {
    const twin = text.find((other) => key(other) === key(row)) as Row;
    for (const [column, value] of Object.entries(row)) {
      if (column.endsWith("_ns"))
        expect(Math.abs(Number(twin[column]) - Number(value)), column).toBeLessThanOrEqual(1000 * parts(row));
      else if (!/percent|coverage/.test(column)) expect(twin[column], column).toBe(value);
    }
  }
}

test("the events of trace.dat are those that trace-cmd reports", () => {
  const expected = output("trace-cmd", ["report", "-N", "-t", "-i", knownDat])
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => {
      const [, tid, cpu, time, event, info] = /-(\d+) +\[(\d+)\] +([\d.]+): (\w+): +(.*)$/.exec(line) ?? [];
      return [Number(time.replace(".", "")), Number(cpu), Number(tid), event, info];
    });
  expect(expected).toHaveLength(5918);
  expect(json("events", knownDat).map((row: Row) => [row.time_ns, row.cpu, row.tid, row.event, row.info])).toEqual(
    expected,
  );
});

test("one recording gives one result, as trace.dat and as text", () => {
  for (const kind of ["cpus", "threads", "processes", "interrupts", "slices"]) {
    const strip = (rows: Row[]) => rows.map((row) => ({ ...row, worst_at_ns: 0 }));
    expectSameRecording(
      strip(json("report", kind, knownDat)),
      strip(json("report", kind, knownText)),
      (row) => 3 * Number(row.switches ?? row.count) + 2,
    );
  }
  const listed = (file: string) =>
    json("events", file).map((row: Row) => [row.cpu, row.tid, row.thread, row.flags, row.event, row.info]);
  expect(listed(knownText)).toEqual(listed(knownDat));
  expect(json("report", "threads", knownText, "--pid", "137", "--limit", "2").map((row: Row) => row.name)).toEqual([
    "<b>ü=1 ==> x",
    "work er-1 [2]",
  ]);
});

test("every form of trace-cmd report, and version 6, give the same reports", () => {
  const file = test.info().outputPath("trace");
  const reports = (path: string) => ["cpus", "threads", "latency", "slices"].map((kind) => json("report", kind, path));
  const expected = reports(knownDat);
  for (const flags of [[], ["-N"], ["-R"], ["-l"]]) {
    writeFileSync(file, output("trace-cmd", ["report", "-t", ...flags, "-i", knownDat]));
    expect(reports(file), flags.join()).toEqual(expected);
  }
  output("trace-cmd", ["convert", "-i", knownDat, "-o", file, "--file-version", "6", "--compression", "none"]);
  expect(reports(file)).toEqual(expected);
});

test("compressed input is known by its content, from a file or a pipe", () => {
  const text = plainText();
  const middle = text.length >> 1;
  const inputs = {
    gzip: Buffer.concat([gzipSync(text.subarray(0, middle)), gzipSync(text.subarray(middle))]),
    zlib: deflateSync(text),
    atrace: Buffer.concat([Buffer.from("capturing trace... done\nTRACE:\n"), deflateSync(text), Buffer.from("\r\n")]),
    zstd: run("zstd", [], { input: text, encoding: "buffer" }).stdout,
    twice: gzipSync(readFileSync(knownText)),
  };
  for (const [name, input] of Object.entries(inputs)) {
    const whole = JSON.parse(output(program, ["info", "--format=json", "-"], { input }));
    expect([whole.events, whole.warnings], name).toEqual([5918, []]);
    const cut = run(program, ["info", "--format=json", "-"], {
      input: Buffer.from(input).subarray(0, input.length * 0.8),
    });
    expect(cut.stderr, name).toContain("cut short");
    expect(JSON.parse(cut.stdout).events, name).toBeGreaterThan(3000);
  }
});

test("lost events are a warning, and not a failure", () => {
  const result = weft("info", "--format", "json", overrunText);
  expect(result.status).toBe(0);
  expect(result.stderr).toContain("31,773 events lost");
  expect(JSON.parse(result.stdout)).toMatchObject({ events: 1510, switches: 414, lost_events: 31773 });
});

test("failures and wrong usage have their status and one line", () => {
  const cases: [string[], number, string][] = [
    [["info", "/no/such/file"], 1, "/no/such/file: No such file"],
    [["info", program], 1, "weft reads trace.dat"],
    [["info", "/"], 1, "Is a directory"],
    [["info"], 2, "the trace file is missing"],
    [["reprot", knownDat], 2, "neither a command nor a file"],
    [["report", "thread", knownDat], 2, "there are summary, cpus"],
    [["info", "--from", "5", knownDat], 2, "is not a time"],
    [["info", "--from", "2s", "--to", "1s", knownDat], 2, "ends before it starts"],
    [["info", "--cpu", "x", knownDat], 2, "not a list of CPUs"],
    [["info", "--colour", knownDat], 2, "--colour"],
    [["events", "--filter", "pid ==", knownDat], 2, "filter: expected"],
    [["convert", knownDat, "-o", "x.txt"], 2, "ending"],
    [["sql", "select nope from sched", knownDat], 1, "no such column: nope, at line 1, column 8"],
  ];
  for (const [args, status, message] of cases) {
    const result = weft(...args);
    expect([result.status, result.stdout, result.stderr.split("\n").length], args.join(" ")).toEqual([status, "", 2]);
    expect(result.stderr).toContain(message);
  }
  expect(shell('"$0" events "$1" >/dev/full').stderr).toContain("No space left");
});

test("a selection narrows every command, and says so when it selects nothing", () => {
  const range = ["--from", "100ms", "--to", "@6.35", "--cpu", "2", "--thread", "p?ng"];
  const start = json("info", knownDat).start_ns;
  const expected = json("events", knownDat).filter(
    (row: Row) =>
      Number(row.time_ns) >= start + 1e8 &&
      Number(row.time_ns) < 6.35e9 &&
      row.cpu === 2 &&
      (row.tid === 141 || row.tid === 142),
  );
  expect(expected.length).toBeGreaterThan(100);
  expect(json("events", knownDat, ...range)).toEqual(expected);
  expect(json("events", knownDat, ...range, "--limit", "3")).toEqual(expected.slice(0, 3));
  expect(json("info", knownDat, ...range)).toMatchObject({ events: expected.length, cpus: 1, threads: 2 });
  expect(weft("report", "threads", knownDat, "--thread", "nobody").stderr).toContain("no thread matches");
  expect(weft("events", knownDat, "--filter", "sched_switch: pdi == 1").stderr).toContain("field called pdi");
});

test("latency names the worst delay and its time", () => {
  // The expected delay is read from the text of the recording.
  const [worst] = json("report", "latency", knownText);
  const lines = String(plainText()).split("\n");
  const woken = lines.findIndex((line) => line.includes("6.345250: sched_waking: comm=napper"));
  const ran = /(\d+\.\d+): /.exec(lines.slice(woken).find((line) => line.includes("next_pid=140")) ?? "")?.[1];
  expect(worst).toMatchObject({
    name: "napper",
    count: 21,
    worst_at_ns: 6345250000,
    max_ns: Math.round(Number(ran) * 1e6) * 1000 - 6345250000,
  });
});

test("a conversion is whole or leaves what was there", () => {
  const folder = test.info().outputPath("out");
  const path = `${folder}/saved.weft`;
  mkdirSync(folder);
  output(program, ["convert", knownDat, "-o", path]);
  const saved = readFileSync(path);
  expect(json("events", path)).toEqual(json("events", knownDat));
  const failed = shell(`trap '' XFSZ; ulimit -f 100; "$0" convert "$1" -o '${path}'`);
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringContaining("File too large")]);
  expect(readdirSync(folder)).toEqual(["saved.weft"]);
  expect(readFileSync(path).equals(saved)).toBe(true);

  writeFileSync(`${folder}/trace.db`, plainText());
  expect(weft("convert", `${folder}/trace.db`, "-o", `${folder}/trace.db`).stderr).toContain("is the input");
});

test("a plot is well-formed SVG in which names are text", async ({ page }) => {
  const path = test.info().outputPath("timeline.svg");
  output(program, ["plot", "timeline", knownDat, "-o", path]);
  await page.goto(`file://${path}`);
  await expect(page.locator("parsererror")).toHaveCount(0);
  await expect(page.locator("text", { hasText: "<b>ü=1 ==> x 139" })).toHaveCount(1);
  await expect(page.locator("text", { hasText: "whole job" })).toHaveCount(1);
});

test("sql takes a file or standard input, and prints the last result", () => {
  const path = test.info().outputPath("query.sql");
  const sql =
    "\ufeff-- busy time\r\ncreate view v as select dur from sched where utid and dur >= 0;\r\nselect sum(dur) as busy from v;\r\ndrop view v;";
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeFileSync(path, sql, encoding);
    expect(json("sql", "-f", path, knownDat)).toEqual([{ busy: 988796423 }]);
  }
  expect(
    output(program, ["sql", "--format=csv", "-", knownDat], { input: "select '=1+1' a, 0.1 a, null b, x'ff' c" }),
  ).toBe('a,a:1,b,c\n"\'=1+1",0.1,,ff\n');
});

test("sql uses other files only when it is allowed to", () => {
  const path = test.info().outputPath("copy.db");
  const sql = `attach '${path}' as copy; create table copy.t as select count(*) n from sched`;
  expect([weft("sql", sql, knownDat).status, existsSync(path)]).toEqual([1, false]);
  output(program, ["sql", "--allow-files", sql, knownDat]);
  expect(output("sqlite3", [path, "select n from t"])).toBe("1394\n");
});

test("--each goes on past a bad file, in order", () => {
  const result = weft(
    "sql",
    "--each",
    "--format=json",
    "--jobs=3",
    "select count(*) n from sched",
    knownDat,
    program,
    overrunText,
    knownText,
  );
  expect(result.status).toBe(1);
  expect(result.stderr).toContain(`${program}: not a trace`);
  expect(JSON.parse(result.stdout)).toEqual([
    { trace: knownDat, n: 1394 },
    { trace: overrunText, n: 414 },
    { trace: knownText, n: 1394 },
  ]);
});

test("an exported database needs nothing of ours", () => {
  const path = test.info().outputPath("trace.db");
  output(program, ["convert", knownDat, "-o", path]);
  expect(
    output("sqlite3", [
      path,
      "pragma integrity_check; select sum(dur) from sched_slice join thread using (utid) where tid != 0 and dur >= 0",
    ]),
  ).toBe("ok\n988796423\n");
});

test("a later stream that is damaged or cut is told, and padding is not", () => {
  const text = plainText();
  for (const pack of [gzipSync, zstdCompressSync]) {
    const [first, second] = [pack(text), pack(text)];
    const said = (rest: Buffer) => run(program, ["info", "-"], { input: Buffer.concat([first, rest]) }).stderr;
    expect(said(second.subarray(0, 12))).toContain("cut short");
    expect(said(second.fill(0xff, 10, 74))).toContain("cut short");
    expect(said(Buffer.alloc(512))).toBe("");
  }
});

test("/dev/stdout is written in place, also if it is a file", () => {
  const log = test.info().outputPath("log");
  shell(`{ echo head; "$0" plot timeline "$1" -o /dev/stdout; echo tail; } >"${log}"`);
  expect(readFileSync(log, "utf8")).toMatch(/^head\n<[^]*<\/svg>\s*tail\n$/);
});
