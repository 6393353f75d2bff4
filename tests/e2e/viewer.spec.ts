import { expect, type Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { column, details, drawn, fact, label, pointAt, showTab, test } from "./viewer";
import { json, knownDat, overrunText } from "./weft";

const eventRows = (page: Page) => page.getByRole("grid").getByRole("row");

async function swatch(page: Page, row: string) {
  const colour = await label(page, row)
    .locator(".swatch")
    .evaluate((element) => getComputedStyle(element).backgroundColor);
  return `${colour.match(/\d+/g)?.join()},255`;
}

const count = (colours: string[], colour: string) => colours.filter((other) => other === colour).length;

test("a CPU has its thread's colour, and a thread its CPU's", async ({ page, open }) => {
  await open(knownDat);
  await expect(page.locator(".label.heading").nth(3)).toContainText("known137");
  await expect(label(page, "<b>ü=1 ==> x")).toBeVisible();
  const worker = await swatch(page, "work er-1 [2]");
  expect(count(await column(page, "CPU 3", 0.45e9), worker)).toBeGreaterThanOrEqual(25);
  expect(count(await column(page, "work er-1 [2]", 0.45e9), await swatch(page, "CPU 3"))).toBe(17);
  expect((await column(page, "CPU 3", 0.75e9)).slice(1).every((colour) => colour.endsWith(",0"))).toBe(true);
});

test("a strap is as high as the pixel is busy, and waits are told apart", async ({ page, open }) => {
  // For a second the thread runs 10 of every 25 µs. Then it is preempted, blocked and woken, a second each.
  const lines: string[] = [];
  const add = (time: number, text: string) => lines.push(`x-0 [0] ${(10 + time / 1e6).toFixed(6)}: ${text}`);
  const enter = (time: number) => add(time, "sched_switch: idle:0 [120] R ==> job:5 [120]");
  const leave = (time: number, state: string) => add(time, `sched_switch: job:5 [120] ${state} ==> idle:0 [120]`);
  for (let time = 0; time < 1e6; time += 25) {
    enter(time);
    leave(time + 10, time + 25 < 1e6 ? "S" : "R");
  }
  enter(2e6);
  leave(2e6 + 1, "D");
  add(3e6, "sched_waking: comm=job pid=5 prio=120 target_cpu=0");
  enter(4e6);
  writeFileSync(test.info().outputPath("trace"), lines.join("\n"));
  await open(test.info().outputPath("trace"));
  const strap = count((await column(page, "CPU 0", 0.45e9)).slice(7), await swatch(page, "job"));
  expect([10, 11]).toContain(strap); // 40% of 25 pixels, rounded up
  const waits = [];
  for (const time of [1.45e9, 2.45e9, 3.45e9]) waits.push((await column(page, "job", time)).at(-3));
  expect(waits).toEqual(["230,159,0,255", "160,26,69,255", "0,114,178,255"]);
});

test("wheel, drag, keys and the overview move the view, down to nanoseconds", async ({ page, open }) => {
  await open(knownDat);
  const whole = await drawn(page);
  const [x, y] = await pointAt(page, "CPU 1", 0.3e9);
  await page.mouse.move(x, y);
  await page.mouse.wheel(0, -600);
  await expect.poll(async () => (await drawn(page)).span).toBeLessThan(whole.span / 4);
  expect(Math.abs((await pointAt(page, "CPU 1", 0.3e9))[0] - x)).toBeLessThan(8);

  const moves: [() => Promise<void>, (before: typeof whole, after: typeof whole) => boolean][] = [
    [() => page.keyboard.press("d"), (before, after) => after.from > before.from],
    [() => page.keyboard.press("a"), (before, after) => after.from < before.from],
    [() => page.keyboard.press("w"), (before, after) => after.span < before.span * 0.95],
    [() => page.keyboard.press("s"), (before, after) => after.span > before.span * 1.05],
    [
      async () => {
        await page.mouse.down();
        await page.mouse.move(x - 100, y);
        await page.mouse.up();
      },
      (before, after) => after.from > before.from + before.span / 20,
    ],
    [() => page.getByLabel("Overview").click({ position: { x: 1000, y: 10 } }), (_, after) => after.from > 0.7e9],
  ];
  for (const [move, holds] of moves) {
    await page.waitForTimeout(150);
    const before = await drawn(page);
    await move();
    await expect.poll(async () => holds(before, await drawn(page))).toBe(true);
  }
  await page.mouse.move(x, y);
  for (let i = 0; i < 12; i++) await page.mouse.wheel(0, -1000);
  await expect(page.getByLabel("Time in view")).toHaveText("20 ns");
  await page.keyboard.press("0");
  await expect.poll(() => drawn(page)).toEqual(whole);
});

test("while a reply is under way, the last picture is stretched", async ({ page, open }) => {
  await open(knownDat);
  const worker = await swatch(page, "work er-1 [2]");
  expect(count(await column(page, "CPU 3", 0.75e9), worker)).toBe(0);
  await page.route("**/api/pixels*", () => undefined);
  await page.mouse.move(...(await pointAt(page, "CPU 0", 0.2e9)));
  await page.mouse.wheel(0, -500);
  // The picture is still that of the whole trace, so this is the same place on the screen.
  await expect.poll(async () => count(await column(page, "CPU 3", 0.75e9), worker)).toBeGreaterThan(20);
});

test("the worst latency leads to its wait, its waker and its events", async ({ page, open }) => {
  const [worst] = json("report", "latency", knownDat);
  await open(knownDat);
  await page.getByRole("tab", { name: "Latency" }).click();
  await page.getByRole("cell", { name: "napper" }).click();
  await expect(fact(page, "state")).toHaveText("runnable");
  await expect(fact(page, "waited for cpu")).toHaveText(`${(worst.max_ns / 1e6).toFixed(6)} ms`);
  await expect(fact(page, "woken by")).toHaveText("an interrupt on CPU 2");
  await expect(fact(page, "migrated")).toHaveText("from CPU 2 to CPU 0");
  await expect.poll(async () => (await drawn(page)).span).toBeLessThan(20e6);
  // The arrow starts at a ring on the waker's CPU.
  const start = json("info", knownDat).start_ns;
  await expect.poll(async () => (await column(page, "CPU 2", worst.worst_at_ns - start))[19]).toBe("255,255,255,255");
});

test("hover, click, and the list lead to each other", async ({ page, open }) => {
  await open(knownDat);
  await showTab(page, "Events");
  await page.mouse.move(...(await pointAt(page, "CPU 1", 0.45e9)));
  await expect(page.getByRole("tooltip")).toContainText("<b>ü=1 ==> x");
  await page.mouse.down();
  await page.mouse.up();
  await expect(fact(page, "tid")).toHaveText("139");
  await expect(page.locator(".event[aria-selected=true]")).toContainText("139");

  await page.mouse.wheel(0, -2000);
  await eventRows(page).first().click();
  await page.keyboard.press("End");
  await expect(details(page).getByRole("heading")).toHaveText("sched_switch");
  await expect(fact(page, "time")).toHaveText("7.367531977");
  await expect.poll(async () => (await drawn(page)).from).toBeGreaterThan(1.1e9);
});

test("markers give their distance, and a dragged range its reports", async ({ page, open }) => {
  await open(knownDat);
  for (const [time, key] of [
    [0.7e9, "Shift+A"],
    [0.9e9, "Shift+B"],
  ] as const) {
    await page.mouse.move(...(await pointAt(page, "work er-1 [2]", time)));
    await page.keyboard.press(key);
  }
  await expect(page.getByLabel("From A to B")).toHaveText(/(199|200)\.\d{6} ms/);

  await page.mouse.move(...(await pointAt(page, "CPU 0", 0.08e9)));
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, "CPU 0", 0.13e9)), { steps: 3 });
  await page.mouse.up();
  await page.keyboard.up("Shift");
  const range = [
    "--from",
    `@${await fact(page, "from").textContent()}`,
    "--to",
    `@${await fact(page, "to").textContent()}`,
  ];
  const [ping] = json("report", "threads", knownDat, "--thread", "ping", ...range);
  await showTab(page, "Threads");
  const row = page.locator("tbody tr", { has: page.getByText("ping", { exact: true }) });
  await expect(row.locator("td").nth(9)).toHaveText(String(ping.switches));
});

test(
  "the list is searched, and filtered by event, task, CPU and expression",
  { tag: "@refused" },
  async ({ page, open }) => {
    const expectCount = (...args: string[]) =>
      expect(page.locator(".count")).toHaveText(
        `${json("events", knownDat, ...args).length.toLocaleString("en-US")} events`,
      );
    const choose = async (menu: string, item: string, only: boolean) => {
      await page.locator("button.drop", { hasText: menu }).click();
      const entry = page.locator(".menu li", { has: page.getByText(item, { exact: true }) });
      await (only ? entry.getByRole("button") : entry.getByRole("checkbox")).click();
      await page.keyboard.press("Escape");
    };
    await open(knownDat);
    await page.keyboard.press("/");
    await page.getByLabel("Search events").fill("QUEUE depth");
    for (const [key, value] of [
      ["Enter", "3"],
      ["Enter", "0"],
      ["Shift+Enter", "3"],
    ]) {
      await page.getByLabel("Search events").press(key);
      await expect(fact(page, "buf")).toHaveText(`C|136|queue depth|${value}`);
    }
    await choose("CPU", "CPU 0", false);
    await expectCount("--cpu", "1-3");
    await choose("Event", "sched_switch", true);
    await choose("Task", "pong", true);
    await expectCount("--cpu", "1-3", "--thread", "pong", "--filter", "sched_switch");
    await page.getByLabel("Filter expression").fill("next_pid ==");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText("expected a number");
    await page.getByLabel("Filter expression").fill("next_pid == 0");
    await page.keyboard.press("Enter");
    await expectCount("--cpu", "1-3", "--thread", "pong", "--filter", "sched_switch: next_pid == 0");
  },
);

test("a heading sorts the list, which keeps its event and its order across a reload", async ({ page, open }) => {
  const events: { id: number; tid: number }[] = json("events", knownDat);
  const byTid = [...events].sort((a, b) => b.tid - a.tid);
  const number = (row: ReturnType<typeof eventRows>) => row.locator("span").first();
  const chosen = page.locator(".event[aria-selected=true]");
  await open(knownDat);
  await showTab(page, "Events");
  await page.getByRole("button", { name: "tid" }).dblclick();
  await expect(number(eventRows(page).first())).toHaveText(String(byTid[0].id));
  await eventRows(page).first().click();
  await page.keyboard.press("ArrowDown");
  await expect(page).toHaveURL(new RegExp(`event\\+${byTid[1].id}`));
  await page.reload();
  await expect(page.getByRole("columnheader", { name: "tid" })).toHaveAttribute("aria-sort", "descending");
  await expect(number(chosen)).toHaveText(String(byTid[1].id));
  await page.getByRole("button", { name: "time" }).click();
  await expect(number(chosen.locator("+ .event"))).toHaveText(String(byTid[1].id - 1));
});

test(
  "the list scrolls through two million rows and sorts them by their text, or says why not",
  { tag: "@refused" },
  async ({ page, open }) => {
    const path = test.info().outputPath("trace");
    writeFileSync(path, Array.from({ length: 2e6 }, (_, i) => `a-1 [0] ${i}.0: e: ${i}\n`).join(""));
    await open(path);
    await showTab(page, "Events");
    await page.locator(".scroll-bar").evaluate((bar) => (bar.scrollTop = bar.scrollHeight));
    await expect(eventRows(page).last()).toContainText("1999999.000000000");
    const first = Number(await eventRows(page).first().locator("span").first().textContent());
    await eventRows(page).first().hover();
    await page.mouse.wheel(0, -63);
    await expect(eventRows(page).first().locator("span").first()).toHaveText(String(first - 3));
    await page.getByRole("button", { name: "info" }).click();
    await expect(eventRows(page).nth(3).locator("span").last()).toHaveText("100", { timeout: 30_000 });
    await page.route(/sort=flags/, (route) => route.fulfill({ status: 400, body: "too many texts" }));
    await page.getByRole("button", { name: "flags" }).click();
    await expect(page.getByRole("alert")).toContainText("too many texts");
    await expect(page.locator("[aria-sort]")).toHaveCount(0);
  },
);

test("lost events are flagged, and a server that has gone is noticed", { tag: "@refused" }, async ({ page, open }) => {
  const server = await open(overrunText);
  await expect(page.getByRole("note")).toContainText("31,773 events lost");
  const [{ first }] = json(
    "sql",
    "select min(ts) - start_ts as first from ftrace_event, trace_bounds where cpu = 0",
    overrunText,
  );
  expect(await column(page, "CPU 0", first - 1e6)).toContain("196,38,29,255");
  await page.mouse.click(...(await pointAt(page, "CPU 0", first / 2)));
  await expect(details(page).getByRole("heading")).toHaveText("Unknown");
  await expect(fact(page, "lost events")).toHaveText("number unknown");
  await server.stop();
  await page.getByRole("tab", { name: "Threads" }).click();
  await expect(page.getByRole("alert")).toContainText("weft has stopped");
});

async function runQuery(page: Page, sql: string) {
  await page.getByRole("textbox", { name: "Query" }).fill(sql);
  await page.getByRole("button", { name: "Run", exact: true }).click();
}

test("a query's rows scroll, sort, lead to the timeline and become a track", async ({ page, open }) => {
  const sql = "select ts, dur, name from sched join thread using (utid) where tid order by ts";
  const rows = json("sql", sql, knownDat);
  const cells = page.getByRole("table", { name: "Result" }).locator("td");
  await open(knownDat);
  await page.getByRole("tab", { name: "SQL" }).click();
  await runQuery(page, sql);
  await expect(cells.first()).toHaveText(String(rows[0].ts));
  await page.locator(".sql .report").evaluate((element) => (element.scrollTop = element.scrollHeight));
  await expect(cells.nth(-3)).toHaveText(String(rows.at(-1).ts));
  await page.locator(".sql .report").evaluate((element) => (element.scrollTop = 0));
  await page.getByRole("button", { name: "dur" }).click();
  await page.getByRole("button", { name: "dur" }).click();
  const longest = rows.reduce((a: { dur: number }, b: { dur: number }) => (b.dur > a.dur ? b : a));
  await expect(cells.nth(1)).toHaveText(String(longest.dur));
  await cells.first().click();
  await expect(fact(page, "from")).toHaveText((longest.ts / 1e9).toFixed(9));

  await runQuery(page, "select ts, dur, name from sched join thread using (utid) where cpu = 1 and tid");
  await page.getByRole("button", { name: "Add as track" }).click();
  await expect.poll(async () => (await drawn(page)).span).toBeLessThan(1e9);
  await page.mouse.click(...(await pointAt(page, "Query 2", 0.4e9)));
  await expect(details(page).getByRole("heading")).toHaveText("<b>ü=1 ==> x");
  await page.getByLabel("Remove Query 2").click();
  await expect(label(page, "Query 2")).toHaveCount(0);
});

test("a wrong query is explained, and a slow one cancelled", { tag: "@refused" }, async ({ page, open }) => {
  await open(knownDat);
  await page.getByRole("tab", { name: "SQL" }).click();
  await runQuery(page, "select nope from sched");
  await expect(page.getByRole("alert")).toContainText("no such column: nope, at line 1, column 8");
  await runQuery(page, "select count(*) from sched a, sched b, sched c, sched d");
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByRole("alert")).toContainText("the query was stopped");
  await runQuery(page, "select 9007199254740993 as big");
  await expect(page.locator("td")).toHaveText("9007199254740993");
});
