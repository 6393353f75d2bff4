// Arranging the viewer, keeping its state, and getting traces in and out of it.
import { expect, type Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { boxOf, column, downloaded, drawn, fact, label, pointAt, showTab, test, tracks } from "./viewer";
import { inProject, json, knownDat, output, overrunText, program, written } from "./weft";

const names = (page: Page) => page.locator(".label .name");

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

async function command(page: Page, text: string) {
  await page.keyboard.press("Control+k");
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

async function drop(page: Page, ...paths: string[]) {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, base64] of files)
        transfer.items.add(new File([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))], name));
      return transfer;
    },
    paths.map((path) => [basename(path), readFileSync(path, "base64")]),
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

test("tracks are pinned, moved, resized and hidden with the mouse", async ({ page, open }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await open(knownDat);
  await label(page, "CPU 0").dragTo(label(page, "CPU 2"));
  await expect(names(page).filter({ hasText: /^CPU \d/ })).toHaveText(["CPU 1", "CPU 2", "CPU 0", "CPU 3"]);
  const box = await boxOf(label(page, "CPU 3"));
  await page.mouse.move(100, box.y + box.height - 1);
  await page.mouse.down();
  await page.mouse.move(100, box.y + box.height + 33);
  await page.mouse.up();
  await expect(label(page, "CPU 3")).toHaveCSS("height", "68px");
  await label(page, "CPU 1").click({ button: "right" });
  await page.getByRole("option", { name: "Hide it" }).click();
  await expect(label(page, "CPU 1")).toHaveCount(0);

  const before = (await column(page, "CPU 3", 0.45e9)).at(-10);
  await label(page, "CPU 3").hover();
  await page.getByLabel("Pin CPU 3").click();
  await page.getByLabel("Names of tracks").evaluate((element) => (element.scrollTop = 300));
  await expect(label(page, "CPU 2")).not.toBeInViewport();
  expect((await boxOf(label(page, "CPU 3"))).y).toBe((await boxOf(tracks(page))).y);
  await expect.poll(async () => (await column(page, "CPU 3", 0.45e9)).at(-10)).toBe(before);
  expect(await page.evaluate(() => document.body.scrollWidth)).toBe(1280);
});

test("the keyboard alone finds a thread, walks along it, and reads a table", async ({ page, open }) => {
  const [, second] = json(
    "sql",
    "select ts from thread_state join thread using (utid) where name = 'napper' order by ts",
    knownDat,
  );
  await open(knownDat);
  await command(page, "napper");
  await expect(page.locator(".label.current")).toContainText("napper");
  await press(page, "ArrowRight");
  await expect(fact(page, "state")).toBeVisible();
  await press(page, "ArrowRight");
  await expect(fact(page, "start")).toHaveText((second.ts / 1e9).toFixed(9));
  await press(page, "Escape", "p");
  await expect(names(page).first()).toHaveText("napper");
  await press(page, "ArrowDown", "c");
  await expect(label(page, "CPU 0")).toHaveCount(0);

  await command(page, "@6.5");
  await expect(page.getByLabel("Marker A")).toContainText("6.500000000");
  await command(page, "show latency");
  await page.locator("tbody tr").first().focus();
  await press(page, "ArrowDown", "Enter");
  await expect(fact(page, "tid")).toHaveText(String(json("report", "latency", knownDat)[1].tid));
  await press(page, "?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Add a note");
});

test("400,000 threads are scrolled through, found and chosen, in a small heap", async ({ page, open }) => {
  // None is busier than another, so they are listed in this order. Thread 1000 + i has its one event at i ms.
  const lines = Array.from({ length: 400_000 }, (_, i) => `Tâche${i}-${1000 + i} [0] ${(i / 1e3).toFixed(3)}: e: x\n`);
  await open(written("wide", lines.join("")));
  await page.getByLabel("Names of tracks").evaluate((element) => (element.scrollTop = element.scrollHeight));
  await expect(names(page).last()).toHaveText("Tâche399999");
  const [last, canvas] = [await boxOf(label(page, "Tâche399999")), await boxOf(tracks(page))];
  expect(last.y + last.height).toBeCloseTo(canvas.y + canvas.height, 0);

  await command(page, "TÂCHE345678 346678");
  await expect(label(page, "Tâche345678")).toBeInViewport();
  await page.mouse.click(...(await pointAt(page, "Tâche345678", 399e9)));
  await showTab(page, "Events");
  await expect(page.locator(".event[aria-selected=true]")).toContainText("Tâche345678");
  await page.getByLabel("Find a track").fill("che39999");
  await expect(names(page)).toHaveText(["", ...Array(10).keys()].map((digit) => `Tâche39999${digit}`));

  await page.locator("button.drop", { hasText: "Task" }).click();
  await page.getByLabel("Find in Task").fill("che399");
  await expect(page.locator(".menu li").last()).toContainText("and 911 more");
  await page.getByRole("button", { name: "These" }).click();
  await expect(page.locator(".count")).toHaveText("1,111 events");
  const browser = await page.context().newCDPSession(page);
  await browser.send("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await browser.send("Runtime.getHeapUsage");
  expect(usedSize + backingStorageSize).toBeLessThan(40e6);
});

test("an address names headings by their places, and the lines of added tracks by their order", async ({
  page,
  open,
}) => {
  const { url } = await open(inProject("tests/fixtures/recording.v2.weft.xz"));
  const query = "select start_ts ts, 1 value, column1 name from trace_bounds, (values ('b10'), ('B9'), ('a'))";
  const state = {
    added: [{ name: "q", query }],
    hidden: ["q@1"],
    pinned: ["h1"],
    folded: { all: "", flipped: ["h1"] },
    order: { m: -2 },
  };
  await page.goto(
    `${url}#${new URLSearchParams(Object.entries(state).map(([name, value]) => [name, JSON.stringify(value)]))}`,
  );
  await expect
    .poll(async () => (await names(page).allTextContents()).slice(0, 6))
    .toEqual(["Samples by CPU", "Share of samples", "q", "B9", "b10", "CPUs"]);
});

async function work(page: Page) {
  await page.getByRole("region", { name: "Worst waits" }).locator(".line").first().click();
  await expect(fact(page, "state")).toHaveText("runnable");
  await press(page, "p", "+", "m");
  await page.getByLabel("Note", { exact: true }).fill("<i>late</i> & #1");
  await showTab(page, "SQL");
  await page.getByRole("textbox", { name: "Query" }).fill("create view v as select 41 + 1 answer; select * from v");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByLabel("Light or dark").click();
  await expect(page).toHaveURL(/theme/);
  return drawn(page);
}

async function expectWork(page: Page, view: object) {
  await expect.poll(() => drawn(page)).toEqual(view);
  await expect(fact(page, "state")).toHaveText("runnable");
  await expect(names(page).first()).toHaveText("napper");
  await expect(label(page, "napper")).toHaveCSS("height", "36px");
  await expect(page.locator("td")).toHaveText("42");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await showTab(page, "Notes");
  await expect(page.getByLabel("Note", { exact: true })).toHaveValue("<i>late</i> & #1");
}

test("a reload loses nothing, and a saved view outlives the server", async ({ page, open }) => {
  await open(knownDat);
  const view = await work(page);
  const saved = await downloaded(page, () => page.keyboard.press("Control+s"));
  await page.reload();
  await expectWork(page, view);
  await open(overrunText);
  await drop(page, saved);
  await expect(page.getByRole("alert")).toContainText("a view of another trace; open known.v7-zstd.dat first");
  await open(knownDat);
  await drop(page, saved);
  await expectWork(page, view);
});

test("going back brings the view back and keeps the notes; a spoilt address does no harm", async ({ page, open }) => {
  const { url } = await open(knownDat);
  const whole = await drawn(page);
  const view = await work(page);
  while (page.url().includes("view=")) await page.goBack();
  await expect.poll(() => drawn(page)).toEqual(whole);
  await expect(page).toHaveURL(/late/);
  await press(page, "]");
  await expect.poll(() => drawn(page)).toEqual(view);
  await page.goto(`${url}#view={"from":"x"}&notes=[3]&pinned=["nothing"]&tab="nothing"&markers=null&scroll={`);
  await expect.poll(() => drawn(page)).toEqual(whole);
  await expect(page.getByRole("region", { name: "Busiest threads" })).toBeVisible();
});

test(
  "a dropped trace opens beside the first, and a wrong file is explained",
  { tag: "@refused" },
  async ({ page, open }) => {
    await open(knownDat);
    await drop(page, written("notes.txt", "shopping list"));
    await expect(page.getByRole("alert")).toContainText("notes.txt: not a trace that weft knows");
    await drop(page, overrunText);
    await expect(page).toHaveTitle("overrun.ftrace.txt.xz · weft");
    await expect(page.getByRole("region", { name: "Data loss" })).toContainText("CPU 0");
    await page.goBack();
    await expect(page).toHaveTitle("known.v7-zstd.dat · weft");
  },
);

test(
  "files that are dropped together share a timeline, as on the command line",
  { tag: "@refused" },
  async ({ page, open }) => {
    const slices = written("app.json", JSON.stringify([{ ph: "X", name: "parse", pid: 1, tid: 1, ts: 7e6, dur: 2e6 }]));
    const both = json("info", knownDat, slices);
    await open(overrunText);
    await drop(page, knownDat, written("empty", ""), slices);
    await expect(page.getByRole("alert")).toContainText("empty: it is empty");
    await drop(page, knownDat, slices);
    await expect(page).toHaveTitle("known.v7-zstd.dat + app.json · weft");
    await expect(fact(page, "end")).toHaveText((both.end_ns / 1e9).toFixed(9));
    for (const name of ["events", "slices"])
      await expect(fact(page, name)).toHaveText(both[name].toLocaleString("en-US"));
  },
);

test("a long import shows progress, and over SSH the way to the page is printed", async ({ page }) => {
  const env = { ...process.env, DISPLAY: ":0", SSH_CONNECTION: "192.0.2.1 50000 192.0.2.7 2222" };
  const server = spawn(program, ["view", "-"], { env });
  let said = "";
  server.stderr.on("data", (text) => (said += text));
  const url = String((await once(server.stdout, "data"))[0]).trim();
  const { port } = new URL(url);
  await page.goto(url);
  await expect(page.getByRole("status")).toContainText("Reading the trace");
  server.stdin.end(readFileSync(knownDat));
  await expect(tracks(page)).toHaveAttribute("data-drawn", /\d/);
  expect(said).toMatch(new RegExp(`ssh -N -L ${port}:127.0.0.1:${port} -p 2222 \\S+@192.0.2.7\n`));
  server.kill();
});

test("an exported page works offline, and keeps names as text", async ({ page, context }) => {
  const name = '</script><img src=x onerror="document.title=1">';
  const stacks = (count: number) => `main;${name.replace(/ /g, "_")};leaf ${count}\nmain;other 300\n`;
  const path = test.info().outputPath("out.html");
  const show = async (...args: string[]) => {
    output(program, ["convert", ...args, "-o", path]);
    await page.goto(`file://${path}`);
  };
  const complaints: string[] = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await context.setOffline(true);

  await show(inProject("tests/fixtures/recording.v2.weft.xz"), "--why");
  await expect(page.getByRole("region", { name: "Hottest functions" })).toContainText("heavy_work");
  await expect(page.getByRole("region", { name: "Why: the critical path" })).toContainText("napper");
  for (const picture of ["timeline", "load over time", "share of samples"])
    await expect(page.getByAltText(picture)).toHaveJSProperty("naturalWidth", 1524);
  await page.getByRole("table", { name: "threads" }).getByRole("button", { name: "name" }).click();
  await expect(page.getByRole("table", { name: "threads" }).locator("td[data-column=name]").last()).toHaveText(
    "work er-1 [2]",
  );

  output("sh", ["-c", '"$0" dat --events 200000 --cpus 256 >"$1"', inProject("build/tests/generate"), `${path}.dat`]);
  await show(`${path}.dat`);
  await expect(page.getByAltText("timeline of the first CPUs")).toHaveJSProperty("naturalWidth", 1524);

  writeFileSync(`${path}.before`, stacks(100));
  await show("--diff", `${path}.before`, written("after", stacks(700)));
  await expect(page.getByRole("region", { name: "What changed", exact: true })).toContainText("</script><img");
  const section = page.getByRole("region", { name: "Flame graph", exact: true });
  const right = { x: 1300, y: 2 * 18 + 9 };
  await section.locator("canvas").click({ position: right });
  await expect(section.getByRole("status")).toContainText("other");
  await section.locator("canvas").hover({ position: { ...right, x: 100 } });
  await expect(section.getByRole("status")).toContainText("other");
  expect(complaints).toEqual([]);
});

test("going back from an address that was typed brings back the notes", async ({ page, open }) => {
  await open(knownDat);
  await press(page, "m");
  await page.getByLabel("Note", { exact: true }).fill("mine");
  await expect(page).toHaveURL(/mine/);
  await page.evaluate(() => (location.hash = 'tab="cpus"'));
  await expect(page.getByRole("tab", { selected: true })).toHaveText("CPUs");
  await page.goBack();
  await expect(page.getByLabel("Note", { exact: true })).toHaveValue("mine");
});

test("a reload keeps a search, and Esc in a menu only closes it", async ({ page, open }) => {
  const { url } = await open(knownDat);
  await page.goto(`${url}#tab="events"&range={"from":1,"to":9000000}`);
  await page.getByLabel("Search events").fill("pong");
  await page.locator(".drop", { hasText: "CPU" }).click();
  await press(page, "Escape");
  await expect(page.locator(".menu")).toHaveCount(0);
  await page.reload();
  await expect(page.getByLabel("Search events")).toHaveValue("pong");
  await expect(fact(page, "from")).toBeVisible();
});

test("a row of Processes leads to its own process", async ({ page, open }) => {
  const pids = json("report", "processes", knownDat).flatMap(({ name, pid }: { name: string; pid: number }) =>
    name === "trace-cmd" ? pid : [],
  );
  expect(pids.length).toBeGreaterThan(1);
  await open(knownDat);
  await showTab(page, "Processes");
  for (const pid of pids) {
    await page.locator("td[data-column=pid]", { hasText: String(pid) }).click();
    await expect(page.locator(".label.current .number")).toHaveText(String(pid));
  }
});

test("a restored query is run, and a million rows scroll to their end", async ({ page, open }) => {
  const { url } = await open(knownDat);
  const restore = (query: string) =>
    page.goto(`${url}#${new URLSearchParams({ tab: '"SQL"', query: `"${query}"`, ran: `"${query}"` })}`);
  await restore("select 7");
  await expect(page.getByRole("cell")).toHaveText("7");
  await restore("with c(n) as (values(1) union all select n + 1 from c limit 1000000) select n from c");
  await expect(page.locator(".sql .rows")).toHaveText("1,000,000 rows");
  const scroller = page.locator(".sql .report");
  expect(await scroller.evaluate((rows) => (rows.scrollTop = rows.scrollHeight))).toBeLessThan(2 ** 23);
  await expect(page.getByRole("cell", { name: "1000000", exact: true })).toBeInViewport();
});

test("a table that fails says so, and keeps no old rows", { tag: "@refused" }, async ({ page, open }) => {
  const { url } = await open(knownDat);
  await showTab(page, "Threads");
  await expect(page.getByRole("cell", { name: "pong" })).toBeVisible();
  await page.route(/api\/report/, (route) => route.fulfill({ status: 500, body: "the disk is full" }));
  await page.goto(`${url}#tab="threads"&range={"from":1,"to":9000}`);
  await expect(page.getByText("The disk is full.")).toBeVisible();
  await expect(page.getByRole("cell")).toHaveCount(0);
});
