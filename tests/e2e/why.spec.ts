import { expect } from "@playwright/test";
import { statfsSync } from "node:fs";
import { firstCause, needsPerfEvents, PLANTED, sum, test } from "./recording";
import { label, pointAt, test as viewerTest } from "./viewer";
import { json, knownDat, output, program, weft, written } from "./weft";

const IN_MEMORY = 0x01021994;

for (const [kind, planted] of Object.entries(PLANTED)) {
  test(`without root, the first cause of the planted regression: ${kind}`, ({ folder }) => {
    needsPerfEvents(folder);
    test.skip(
      kind === "io" && statfsSync(folder.path).type === IN_MEMORY,
      "the folder for temporary files has no disk",
    );
    expect(
      firstCause(
        folder.succeed(`./weft bench -n 5 --explain './regressions ${kind} old' './regressions ${kind} new'`).stdout,
      ),
    ).toMatch(planted);
  });
}

test("a recorded command's time is its critical path", ({ folder }) => {
  needsPerfEvents(folder);
  folder.succeed("./weft record sh -c './regressions work new; sleep 0.2'");
  const rows = folder.json("why");
  expect(rows[0]).toMatchObject({ state: "sleeping", thread: "sleep", cause: expect.stringContaining("a timer") });
  expect(rows.slice(1, 4).map(({ cause }: { cause: string }) => cause)).toEqual(
    expect.arrayContaining(["parse_input", "render_page"]),
  );
  expect(sum(rows, "percent")).toBeCloseTo(100, 6);
  expect(folder.json(`sql "select sum(duration_ns) total from report_why"`)[0].total).toBe(sum(rows, "duration_ns"));
  folder.succeed(
    "./weft record -o cut.weft -d 300ms sh -c './workload deep 9; true'; ./weft record -o marks.weft ./marked 1",
  );
  expect(folder.json("why cut.weft")[0]).toMatchObject({ thread: "workload" });
  const nap = folder.json("why marks.weft --slice nap");
  expect(nap[0].state).toBe("sleeping");
  expect(sum(nap, "duration_ns")).toBe(folder.json(`sql "select dur from slice where name = 'nap'" marks.weft`)[0].dur);
  expect(folder.succeed("./weft plot flame recording.weft --off-cpu -o -").stdout).toMatch(
    /<title>sleeping: .*ended by a timer/,
  );
});

test("traces are matched by name, whatever the program is called", ({ folder }) => {
  needsPerfEvents(folder);
  folder.succeed(
    "cp regressions other; ./weft record -o a.weft ./regressions work old; ./weft record -o b.weft ./other work new",
  );
  const rows: Record<string, unknown>[] = folder.json("diff a.weft b.weft -o changes.svg");
  const ofKind = (kind: string) => rows.filter((row) => row.kind === kind);
  expect(ofKind("function")[0]).toMatchObject({ name: "render_page", is_noise: 0 });
  expect(ofKind("stack")[0].name).toMatch(/^render_page < do_work </);
  expect(ofKind("thread").find(({ name }) => name === "other: running")?.before_ns).toBeGreaterThan(20e6);
  expect(folder.succeed("cat changes.svg").stdout).toMatch(
    /<title>render_page: [\d.]+%, from [\d.]+ ms to [\d.]+ ms<\/title><rect[^>]*fill="#f/,
  );
});

test("a change that sampling can explain is marked, and absolute time ranks", () => {
  const [before, after] = [
    written("a.folded", "main;big 1000\nmain;small 10\nmain;even 400\n"),
    written("b.folded", "main;big 1300\nmain;small 90\nmain;even 430\n"),
  ];
  expect(json("diff", before, after).filter(({ kind }: { kind: string }) => kind === "function")).toMatchObject([
    { name: "big", change: 300, is_noise: 0 },
    { name: "small", change: 80, is_noise: 0 },
    { name: "even", change: 30, is_noise: 1 },
  ]);
  expect(output(program, ["diff", knownDat, knownDat])).toContain("differ in nothing");
});

test("two benchmarks get the verdicts and statuses of bench", () => {
  const result = (name: string, unit: string, scale: number) =>
    written(
      name,
      JSON.stringify({
        tests: {
          "./a b": {
            measurements: {
              "Wall clock/Wall clock time": {
                raw: Array.from({ length: 12 }, (_, i) => (100 + (i % 5)) * scale),
                unit,
              },
            },
          },
        },
      }),
    );
  const [before, slower, near] = [
    result("a.json", "ms", 1),
    result("b.json", "us", 1200),
    result("c.json", "ms", 1.05),
  ];
  expect(json("diff", before, slower).comparisons).toMatchObject([
    { verdict: "slower", ratio: expect.closeTo(1.2, 6) },
  ]);
  expect([slower, near, before].map((after) => weft("diff", before, after, "--fail-if-slower", "5%").status)).toEqual([
    3, 4, 0,
  ]);
  expect(weft("diff", before, knownDat)).toMatchObject({ status: 1, stderr: expect.stringContaining("is not") });
});

viewerTest("the Why tab follows the chosen thread, and agrees with the command", async ({ page, open }) => {
  await open(knownDat);
  await page.getByRole("tab", { name: "Why" }).click();
  await page.getByPlaceholder("Find a track").fill("napper");
  await expect(label(page, "napper")).toBeVisible();
  await page.mouse.click(...(await pointAt(page, "napper", 500e6)));
  await expect(page.getByText(/napper \(\d+\) slept for .*\n.*woken by an interrupt/)).toBeVisible();
  await page.getByRole("button", { name: "Its own time" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText(
    `${json("why", knownDat, "--thread", "napper")[0].percent.toFixed(1)}%`,
  );
  await page.getByRole("button", { name: "Off-CPU flame" }).click();
  await page.getByRole("button", { name: "Tree" }).click();
  await expect(page.getByRole("row").nth(3)).toContainText("sleeping: ended by an interrupt");
});

viewerTest("view --diff has the flame graph, and one table of times and counts", async ({ page, open }) => {
  const trace = (name: string, dur: number) =>
    written(name, JSON.stringify([{ ph: "X", name: "parse", pid: 1, tid: 1, ts: 0, dur }]));
  await open("--diff", trace("a.json", 100), trace("b.json", 300));
  await page.getByRole("button", { name: "Tree" }).click();
  await expect(page.getByRole("row").filter({ hasText: "parse" })).toContainText("100 µs300 µs");
  await page.getByRole("button", { name: "Tables" }).click();
  await expect(page.getByRole("row").filter({ hasText: "slice" })).toContainText("200 µs");

  const log = (name: string, time: number, cycles: number, misses: number) =>
    written(
      name,
      `${time}.000000000,${cycles},,cycles,1000000000,100.00,,\n${time}.000000000,${misses},,cache-misses,1000000000,100.00,,\n`,
    );
  await open("--diff", log("a.csv", 1, 1000, 70), log("b.csv", 3, 1500, 20));
  await page.getByRole("button", { name: "Tables" }).click();
  const headings = page.getByRole("table", { name: "Changes" }).locator("th");
  await expect(headings.filter({ hasText: /^(before|after|change)$/ })).toHaveText(["before", "after", "change"]);
  await page.getByRole("button", { name: "change", exact: true }).click();
  await expect(page.locator("td[data-column=change_ns]")).toHaveText(["2.00 s", "500", "-50"]);
});
