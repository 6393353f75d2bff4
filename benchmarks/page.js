// The viewer in a real browser: how soon it shows, how much script a frame takes, and its heap.
import { chromium } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { executablePath } from "../scripts/chromium.js";
import { figure, percentile, weft } from "./measure.js";

const FRAMES = 600;
const OPENINGS = 9;
const WINDOW_OPENING_MS = 1500;

/** Resolves in the frame after the one that has the tracks, the overview and the summary. */
function watchOpening() {
  globalThis.opening = new Promise((resolve) => {
    const { document, requestAnimationFrame } = globalThis;
    const isFull = () =>
      document.querySelector("[data-drawn]") &&
      document.querySelector(".cards") &&
      performance.getEntriesByType("resource").some(({ name }) => name.includes("api/load?"));
    const look = () => (isFull() ? resolve(performance.timeOrigin + performance.now()) : requestAnimationFrame(look));
    look();
  });
}

/** The page is asked for in a new tab, as soon as weft prints its address. Nothing of it is cached. */
async function open(window, path) {
  const page = await window.newPage();
  await page.addInitScript(watchOpening);
  const server = spawn(weft, ["view", "--no-browser", path], { stdio: ["ignore", "pipe", "ignore"] });
  const url = String((await once(server.stdout, "data"))[0]).trim();
  const printed = Date.now();
  const imported = (async () => {
    for (let isFirst = true; ; isFirst = false)
      if ((await (await fetch(`${url}api/status`)).json()).isOpen) return isFirst ? printed : Date.now();
  })();
  await page.goto(url);
  return { page, server, ms: (await page.evaluate(() => globalThis.opening)) - (await imported) };
}

/** The browser's own trace has every call into script. They are summed from one frame to the next. */
async function scriptTimes(browser, page) {
  await page.mouse.move(1000, 300);
  await browser.startTracing(page, { categories: ["devtools.timeline"] });
  await page.evaluate(async (frames) => {
    const { document, requestAnimationFrame, WheelEvent } = globalThis;
    const canvas = document.querySelector("[data-drawn]");
    for (let frame = 0; frame < frames; frame++) {
      const move = [{ deltaY: -60 }, { deltaX: 30 }, { deltaY: 40, shiftKey: true }, { deltaY: 60 }][
        Math.floor(frame / 50) % 4
      ];
      canvas.dispatchEvent(new WheelEvent("wheel", { ...move, clientX: 1000, clientY: 300, cancelable: true }));
      await new Promise(requestAnimationFrame);
    }
  }, FRAMES);
  const events = JSON.parse(await browser.stopTracing()).traceEvents.sort((a, b) => a.ts - b.ts);
  const { pid, tid } = events.find(({ name }) => name === "FireAnimationFrame");
  const times = [0];
  let end = 0;
  for (const event of events.filter((event) => event.pid === pid && event.tid === tid)) {
    if (event.name === "PrePaint" && times.at(-1)) times.push(0);
    if (
      !["FunctionCall", "FireAnimationFrame", "EventDispatch", "RunMicrotasks"].includes(event.name) ||
      event.ts < end ||
      !event.dur
    )
      continue;
    times[times.length - 1] += (event.tdur ?? event.dur) / 1000;
    end = event.ts + event.dur;
  }
  return times;
}

export async function page({ path, name }) {
  const hasFloors = ["busy.dat", "chromium.json"].includes(name);
  const browser = await chromium.launch({ executablePath });
  // A new window keeps both cores busy for a while, whatever it is to show.
  const window = await browser.newContext({ viewport: { width: 1920, height: 1080 } });
  await (await window.newPage()).waitForTimeout(WINDOW_OPENING_MS);
  const delays = [];
  for (let left = OPENINGS; left--;) {
    const { page, server, ms } = await open(window, path);
    delays.push(ms);
    if (!left) {
      figure("first picture after the import, median", percentile(delays, 0.5), "ms", hasFloors && { atMost: 300 });
      figure("the slowest of those", Math.max(...delays), "ms");
      const times = await scriptTimes(browser, page);
      figure(`script in a frame, p95 of ${times.length}`, percentile(times, 0.95), "ms", hasFloors && { atMost: 8 });
      const { usedSize, backingStorageSize } = await (
        await page.context().newCDPSession(page)
      ).send("Runtime.getHeapUsage");
      figure("heap of the page, with its buffers and garbage", (usedSize + backingStorageSize) / 1e6, "MB", {
        atMost: 100,
      });
    }
    await page.close();
    server.kill();
  }
  await browser.close();
}
