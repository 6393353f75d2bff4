// Other people's files, which lie beside the checkout and are not part of it.
import { expect, test } from "@playwright/test";
import { existsSync, readFileSync } from "node:fs";
import { inProject, json } from "./weft";

const folder = inProject("../shared/traces");
const READABLE = /\.dat$|ftrace-text\/|\.ftrace\.txt$|hitrace-text|perf[.-](data|script)/;
const BUSY_TIME = "select sum(dur) as value from sched join thread using (utid) where tid != 0 and dur >= 0";

// simpleperf's text leaves out the frames of Android's interpreter.
const SAMPLED_FUNCTIONS = `select iif(m.name like '%/libart.so', '', f.name) as name from perf_sample
  join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on f.id = frame_id
  join stack_profile_mapping m on m.id = mapping order by ts, cpu`;

test.skip(!existsSync(`${folder}/answers.tsv`), "../shared/traces is not here");

test("public and recorded traces give their known answers", () => {
  const rows = readFileSync(`${folder}/answers.tsv`, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([file]) => READABLE.test(file));
  expect(rows.length).toBeGreaterThan(90);
  for (const [file, measure, value] of rows) {
    const path = `${folder}/${file}`;
    const found = measure === "busy_ns" ? json("sql", BUSY_TIME, path)[0].value : json("info", path)[measure];
    expect.soft(found, `${measure} of ${file}`).toBe(Number(value));
  }
});

test("a system-wide profile and its text have the counts of perf report", () => {
  const theirs = [
    ...readFileSync(`${folder}/recorded/known.system-wide.perf-report.txt`, "utf8").matchAll(
      /% +(\d+) +(.*?) +(?:known|\[kernel.kallsyms\]) +\[.\] (\S+)/g,
    ),
  ].map((match) => match.slice(1).join(" "));
  const sql = `select count(*) || ' ' || comm || ' ' || f.name as line from perf_sample
    join stack_profile_callsite c on c.id = callsite_id join stack_profile_frame f on f.id = frame_id
    join stack_profile_mapping m on m.id = mapping where m.name in ('/tmp/known', '[kernel.kallsyms]') group by comm, f.name`;
  for (const ending of ["perf.data", "perf-script.txt"]) {
    const ours = json("sql", sql, `${folder}/recorded/known.system-wide.${ending}`);
    expect(ours.map(({ line }: { line: string }) => line).sort()).toEqual(theirs.sort());
  }
});

test("copied stacks are unwound to their thread's function", () => {
  const calls = json("report", "calls", "--function", "heavy_work", `${folder}/recorded/known.dwarf-zstd.perf.data`);
  expect(calls.slice(0, 2)).toMatchObject([
    { relation: "caller", function: "worker", samples: calls[1].samples },
    { relation: "itself" },
  ]);
});

test("simpleperf's own text has the same functions as its perf.data, but with their parameters", () => {
  const [ours, theirs] = [
    "perf-data/simpleperf-android-bitmaps.data",
    "perf-script/simpleperf-android-bitmaps.txt",
  ].map((file) =>
    json("sql", SAMPLED_FUNCTIONS, `${folder}/public/${file}`).map(({ name }: { name: string | null }) => name),
  );
  const named = theirs.flatMap((name: string | null, i: number) =>
    name && ours[i] !== "" && !name.startsWith("_Z") ? [[name, ours[i]]] : [],
  );
  expect(named.length).toBeGreaterThan(300);
  for (const [name, own] of named) expect(name).toContain(own);
});

test("hiperf's stored stacks and symbols are read", () => {
  const rows = json("report", "functions", `${folder}/public/perf-data/hiperf-aarch64-dedup-stack.data`);
  expect(rows).toContainEqual(
    expect.objectContaining({ function: "OHOS::MMI::UDSClient::ConnectTo()", binary: "libmmi-util.z.so" }),
  );
});
