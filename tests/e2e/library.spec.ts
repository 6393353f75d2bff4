// The examples, against a weft that is installed somewhere new.
import { expect, test } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { inProject, json, knownDat, output, run } from "./weft";

const examples = inProject("examples/library");

function install() {
  const prefix = test.info().outputPath("prefix");
  output("cmake", ["--install", inProject("build"), "--prefix", prefix]);
  const libraries = dirname(output("find", [prefix, "-name", "libweft.so"]).trim());
  return {
    prefix,
    libraries,
    env: { ...process.env, LD_LIBRARY_PATH: libraries, PKG_CONFIG_PATH: `${libraries}/pkgconfig` },
  };
}

function expectBusiest(path: string, env: object) {
  const threads = json("report", "threads", knownDat, "--limit", "3").map(
    (row: Record<string, unknown>) => `${row.name} ran for ${row.running_ns} ns\n`,
  );
  const cpus = json("report", "cpus", knownDat).map(
    (row: Record<string, unknown>) => `CPU ${row.cpu} switched ${row.switches} times\n`,
  );
  expect(output(path, [knownDat], { env })).toBe([...threads, ...cpus].join(""));
  expect(run(path, ["/no/such/file"], { env })).toMatchObject({
    status: 1,
    stderr: "/no/such/file: No such file or directory\n",
  });
}

test("C, through pkg-config", () => {
  const { env, prefix } = install();
  const flags = output("pkg-config", ["--cflags", "--libs", "weft"], { env }).trim().split(" ");
  output("cc", ["-std=c99", "-Wall", "-Werror", `${examples}/busiest.c`, ...flags, "-o", `${prefix}/busiest`]);
  expectBusiest(`${prefix}/busiest`, env);
  expect(output(`${prefix}/bin/weft`, ["--version"])).toMatch(/^weft \d/);
});

test("C, through the CMake package", () => {
  const { env, prefix } = install();
  output("cmake", ["-S", examples, "-B", `${prefix}/example`, `-DCMAKE_PREFIX_PATH=${prefix}`]);
  output("cmake", ["--build", `${prefix}/example`]);
  expectBusiest(`${prefix}/example/busiest`, env);
});

test("Python and pandas, through the SQLite extension", () => {
  const [worst] = json("report", "latency", knownDat);
  const lines = output("/usr/bin/python3", [`${examples}/latency.py`, knownDat], { env: install().env }).split("\n");
  expect(lines[1].trim().split(/ +/)).toEqual(["napper", "140", "21", String(worst.max_ns)]);
});

test("a report on a function refuses to run without one", () => {
  const path = test.info().outputPath("calls");
  writeFileSync(
    `${path}.c`,
    `#include <stdio.h>
     #include <weft/weft.h>
     int main(int argc, char **argv) {
       weft_trace *trace = weft_open(argv[1], NULL, NULL);
       weft_selection selection = {sizeof selection, .function = argv[2]};
       char *error;
       weft_rows *rows = weft_report(trace, "calls", &selection, &error);
       puts(!rows ? error : weft_next(rows, NULL) ? "some rows" : "no rows");
     }`,
  );
  writeFileSync(`${path}.folded`, "main;spin 3\n");
  const build = inProject("build");
  output("cc", [`${path}.c`, `-I${inProject("include")}`, `-L${build}`, `-Wl,-rpath,${build}`, "-lweft", "-o", path]);
  expect(output(path, [`${path}.folded`, "spin"])).toBe("some rows\n");
  expect(output(path, [`${path}.folded`])).toBe('the report "calls" needs a function in its selection\n');
});

test("the sqlite3 shell, through the extension", () => {
  const load = ["-cmd", `.load ${inProject("build/libweft")}`, ":memory:"];
  expect(output("sqlite3", [...load, `select weft_open('${knownDat}'); select count(*) from sched`])).toBe("\n1394\n");
  expect(run("sqlite3", [...load, "select * from sched"]).stderr).toContain("no trace is open");
});

test("the library shows only its own names", () => {
  const names = output("nm", ["--dynamic", "--defined-only", "--format=just-symbols", inProject("build/libweft.so")])
    .trim()
    .split("\n");
  expect(names).toContain("weft_open");
  expect(names.filter((name) => !name.startsWith("weft_"))).toEqual(["sqlite3_weft_init"]);
});
