// Profiles in the terminal and the viewer. The expected counts are those of `perf report` on the same recording.
import { expect, type Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { boxOf, details, downloaded, test, tracks } from "./viewer";
import { inProject, json, knownDat, output, program, serve, weft, written } from "./weft";

const profile = inProject("tests/fixtures/known.perf-script.txt.xz");
const WORKER = "work er-1 [2]";

const level = (page: Page, name: string) => page.getByRole("region", { name });
const item = (page: Page, table: string, name: string) => level(page, table).locator("tbody tr", { hasText: name });

/** What the machine's graph shows halfway along, at a share of its height. */
async function hoverGraph(page: Page, height: number) {
  const [canvas, row] = [await boxOf(tracks(page)), await boxOf(page.locator("[data-row=m]"))];
  await page.mouse.move(canvas.x + canvas.width / 2, row.y + 3 + (row.height - 11) * (1 - height));
  return page.getByRole("tooltip");
}

test("reports drill down, and refuse what they cannot honour", () => {
  const load = json("report", "load", profile, "--by", "function", "--thread", WORKER, "--binary", "known");
  expect(load.map((row: { name: string; samples: number }) => [row.name, row.samples])).toEqual([
    ["heavy_work", 358],
    ["light_work", 103],
  ]);
  expect(load[0].share_percent).toBeCloseTo(18.49, 2);
  for (const [args, message] of [
    [["report", "calls", profile], "--function NAME is missing"],
    [["report", "threads", profile, "--function", "f"], "not about samples"],
    [["report", "functions", profile, "--interval", "1s"], "only load"],
    [["plot", "flame", profile, "--format", "json", "-o", "-"], "Unknown option --format"],
    [["report", "load", profile, "--by", "colour"], "thread, binary or function"],
    [["report", "functions", profile, "--event", "cycles"], "the trace has cpu-clock"],
  ] as const) {
    expect(weft(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect(weft("plot", "load", knownDat, "-o", "-")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no samples"),
  });
});

test("folded stacks come back as they went out", () => {
  const [first, second] = ["a.folded", "b.folded"].map((name) => test.info().outputPath(name));
  output(program, ["convert", profile, "--thread", WORKER, "-o", first]);
  output(program, ["convert", first, "-o", second]);
  const lines = readFileSync(first, "utf8").trim().split("\n");
  const heavy = lines.filter((line) => line.startsWith(`${WORKER};`) && /;heavy_work \d+$/.test(line));
  expect(heavy.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0)).toBe(358 * 1003009);
  expect(readFileSync(second, "utf8").trim().split("\n").sort()).toEqual(lines.sort());
});

test("plots are well-formed, and as wide as their shares", async ({ page }) => {
  const load = async (...args: string[]) => {
    const svg = output(program, ["plot", ...args, profile, "-o", "-"]);
    await page.goto(`data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`);
    await expect(page.locator("parsererror, b")).toHaveCount(0);
  };
  await load("load");
  await expect(page.getByText("<b>ü=1 ==> x 240")).toBeVisible();
  await load("flame", "--bottom-up");
  const width = async (name: RegExp) =>
    Number(await page.locator("g", { hasText: name }).first().locator("rect").getAttribute("width"));
  expect((await width(/^heavy_work/)) / (await width(/^all/))).toBeCloseTo(543 / 1936, 2);
});

test("the graph follows ticks and the drill-down", async ({ page, open }) => {
  await open(profile);
  await expect(await hoverGraph(page, 0.98)).toContainText("<idle>");
  await page.getByRole("tab", { name: "Load" }).click();
  await page.getByLabel("Show <idle>").uncheck();
  await expect(await hoverGraph(page, 0.98)).toHaveCount(0);

  await item(page, "threads", WORKER).click();
  await item(page, "binaries", "known").click();
  await expect(item(page, "functions", "heavy_work")).toContainText("18.5%358");
  await expect(await hoverGraph(page, 0.02)).toContainText(/(heavy|light)_work/);

  await page.getByRole("button", { name: "Only some" }).click();
  await page.getByRole("button", { name: "By function" }).click();
  await item(page, "functions", "light_work").click();
  await expect(item(page, "threads", "<b>ü=1")).toContainText("2.3%44");
  await expect(details(page).getByLabel("Callers")).toContainText("7.6%start_thread");

  await page.getByRole("button", { name: "Only some" }).click();
  await page.getByLabel("Threshold").selectOption("10");
  await expect(await hoverGraph(page, 0.02)).toContainText("other (");
});

test("the flame graph is searched, turned, zoomed and read as a tree", async ({ page, open }) => {
  await open(profile);
  await page.getByRole("tab", { name: "Flame" }).click();
  await page.getByPlaceholder("Search functions").fill("LIGHT_w");
  await expect(page.locator(".status")).toHaveText("7.6% of the samples match");
  await page.getByRole("button", { name: "Bottom-up" }).click();
  const flames = page.getByLabel("Flame graph");
  const { width } = await boxOf(flames);
  const pointAt = async (share: number, text: string) =>
    expect(async () => {
      await flames.hover({ position: { x: 5, y: 5 } });
      await flames.hover({ position: { x: width * share, y: 27 } });
      expect(await page.locator(".status").textContent()).toContain(text);
    }).toPass();
  await pointAt(0.7, "heavy_work in known: 28.05%");
  await flames.click({ position: { x: width * 0.7, y: 27 } });
  await pointAt(0.1, "heavy_work in known");
  await expect(details(page).getByRole("heading", { name: "heavy_work" })).toBeVisible();
  await page.getByRole("button", { name: "Tree" }).click();
  const rows = page.getByRole("table", { name: "Call tree" }).locator("tbody tr");
  await expect(rows.nth(1)).toContainText("543heavy_work");
  await rows.nth(1).click();
  await expect(rows).toHaveCount(2);
});

test("the call tree sorts the children of each node, and a search filters it", async ({ page }) => {
  const stacks = "main;b;x 5\nmain;b;y 30\nmain;b 1\nmain;a;z 10\nmain;a;x 2\nmain;c 20\n";
  const names = page.getByRole("table", { name: "Call tree" }).locator(".branch");
  const expectNames = (list: string) =>
    expect(names).toHaveText(list.split(" ").map((name) => new RegExp(`^${name} `)));
  const server = await serve(written("stacks", stacks));
  await page.goto(server.url);
  await page.getByRole("button", { name: "Tree" }).click();
  await expectNames("all main b y x c a");
  await page.getByRole("button", { name: "function", exact: true }).click();
  await expectNames("all main a b x y c");
  await page.getByRole("button", { name: "self" }).click();
  await expectNames("all main c b y x a");
  await page.getByPlaceholder("Search functions").fill("x");
  await expectNames("all main b x a x");
  const csv = readFileSync(await downloaded(page, () => page.getByRole("button", { name: "CSV" }).click()), "utf8");
  expect(
    csv
      .trim()
      .split("\n")
      .map((line) => line.split(",")[2])
      .join(" "),
  ).toBe("name all main b x a x");
  await server.stop();
});
