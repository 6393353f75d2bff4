// Makes the pictures of the manual, from build/weft: node scripts/pictures.js
import { chromium } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { executablePath } from "./chromium.js";

const inProject = (path) => join(import.meta.dirname, "..", path);
const showTab = (page, name) => page.getByRole("tab", { name, exact: true }).click();

const scenes = {
  viewer: ["known.v7-zstd.dat", "light", async () => undefined],
  latency: [
    "known.v7-zstd.dat",
    "dark",
    async (page) => {
      await showTab(page, "Latency");
      await page.getByRole("cell", { name: "napper" }).click();
      await page.getByText("waited for cpu").waitFor();
      await page.keyboard.press("p");
      await page.keyboard.press("m");
      await page.getByLabel("Note", { exact: true }).fill("CPU 0 is slow to leave idle");
      await showTab(page, "Latency");
      await page.getByLabel("Names of tracks").evaluate((names) => (names.scrollTop = 0));
    },
  ],
  profile: [
    "profile.v1.weft.xz",
    "light",
    async (page) => {
      await page.getByRole("region", { name: "Hottest functions" }).getByText("heavy_work").click();
      await showTab(page, "Flame");
    },
  ],
};

const browser = await chromium.launch({ executablePath });
for (const [name, [fixture, colorScheme, act]] of Object.entries(scenes)) {
  const server = spawn(inProject("build/weft"), ["view", "--no-browser", inProject(`tests/fixtures/${fixture}`)]);
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, colorScheme });
  await page.goto(String((await once(server.stdout, "data"))[0]).trim());
  await page.locator(".line").first().waitFor();
  for (const button of (await page.getByLabel("Dismiss").all()).reverse()) await button.click();
  await act(page);
  await page.waitForTimeout(500);
  await page.screenshot({ path: inProject(`docs/${name}.png`) });
  server.kill();
}
await browser.close();
