import { test as base, expect, type Page } from "@playwright/test";
import { serve } from "./weft";

/** Opens the viewer. Whatever the page logs as an error, or asks of another address, fails the test. */
export const test = base.extend<{
  open: (...args: string[]) => Promise<{ url: string; stop: () => Promise<unknown> }>;
}>({
  open: async ({ page }, use, testInfo) => {
    const complaints: string[] = [];
    const servers: Awaited<ReturnType<typeof serve>>[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      // The browser itself logs each refusal, and each request to a server that has gone.
      if (
        message.type() === "error" &&
        !(/^Failed to load resource/.test(message.text()) && testInfo.tags.includes("@refused"))
      )
        complaints.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith("blob:") && !servers.some(({ url }) => request.url().startsWith(url)))
        complaints.push(request.url());
    });
    await use(async (...args) => {
      const server = await serve(...args);
      servers.push(server);
      await page.goto(server.url);
      await expect(tracks(page)).toHaveAttribute("data-drawn", /\d/);
      return server;
    });
    for (const server of servers) await server.stop();
    expect(complaints).toEqual([]);
  },
});

export const tracks = (page: Page) => page.getByLabel("Tracks", { exact: true });
export const showTab = (page: Page, name: string) => page.getByRole("tab", { name, exact: true }).click();
export const details = (page: Page) => page.getByLabel("Details");

export async function boxOf(locator: ReturnType<typeof tracks>) {
  return (await locator.boundingBox()) as { x: number; y: number; width: number; height: number };
}

export const fact = (page: Page, name: string) => details(page).locator(`dt:text-is("${name}") + dd`).first();
export const label = (page: Page, name: string) =>
  page.locator(".label[data-row]", { has: page.getByText(name, { exact: true }) }).first();

export async function drawn(page: Page) {
  const [from, to] = String(await tracks(page).getAttribute("data-drawn"))
    .split(" ")
    .map(Number);
  return { from, to, span: to - from };
}

/** On the page: a row, at a time from the trace's start. */
export async function pointAt(page: Page, row: string, time: number): Promise<[number, number]> {
  const [canvas, line, { from, span }] = [await boxOf(tracks(page)), await boxOf(label(page, row)), await drawn(page)];
  return [Math.floor(canvas.x + ((time - from) / span) * canvas.width), line.y + line.height / 2];
}

/** The colours down a row at a time, as "r,g,b,a". */
export async function column(page: Page, row: string, time: number) {
  const [canvas, line, [x]] = [
    await boxOf(tracks(page)),
    await boxOf(label(page, row)),
    await pointAt(page, row, time),
  ];
  return tracks(page).evaluate(
    (element: HTMLCanvasElement, [left, top, height]) => {
      const { data } = (element.getContext("2d") as CanvasRenderingContext2D).getImageData(left, top, 1, height);
      return Array.from({ length: height }, (_, y) => data.slice(4 * y, 4 * y + 4).join());
    },
    [x - canvas.x, line.y - canvas.y, line.height],
  );
}

/** Drags in the ruler or, with two rows, from one to the other. Gives the options for that range. */
export async function dragRange(page: Page, from: number, to: number, rows?: [string, string]) {
  const [ruler, { from: start, span }] = [await boxOf(page.locator(".ruler canvas")), await drawn(page)];
  const place = async (time: number, row?: string): Promise<[number, number]> =>
    row ? pointAt(page, row, time) : [ruler.x + ((time - start) / span) * ruler.width, ruler.y + 10];
  await page.mouse.move(...(await place(from, rows?.[0])));
  if (rows) await page.keyboard.down("Control");
  await page.mouse.down();
  await page.mouse.move(...(await place(to, rows?.[1])), { steps: 3 });
  await page.mouse.up();
  await page.keyboard.up("Control");
  return ["--from", `@${await fact(page, "from").textContent()}`, "--to", `@${await fact(page, "to").textContent()}`];
}

export async function downloaded(page: Page, start: () => Promise<unknown>) {
  const [download] = await Promise.all([page.waitForEvent("download"), start()]);
  return download.path();
}
