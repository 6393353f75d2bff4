import { test as base, expect, type Page } from "@playwright/test";
import { serve } from "./weft";

/** Opens the viewer. Whatever the page logs as an error, or asks of another address, fails the test. */
export const test = base.extend<{ open: (...args: string[]) => Promise<{ stop: () => Promise<unknown> }> }>({
  open: async ({ page }, use) => {
    const complaints: string[] = [];
    const servers: Awaited<ReturnType<typeof serve>>[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        complaints.push(message.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(servers[0].url)) complaints.push(request.url());
    });
    await use(async (...args) => {
      servers.push(await serve(...args));
      await page.goto(servers[0].url);
      await expect(tracks(page)).toHaveAttribute("data-drawn", /\d/);
      return servers[0];
    });
    for (const server of servers) await server.stop();
    expect(complaints).toEqual([]);
  },
});

export const tracks = (page: Page) => page.getByLabel("Tracks", { exact: true });
export const details = (page: Page) => page.getByLabel("Details");

export async function boxOf(locator: ReturnType<typeof tracks>) {
  return (await locator.boundingBox()) as { x: number; y: number; width: number; height: number };
}
