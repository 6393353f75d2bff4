import { defineConfig } from "@playwright/test";
import { executablePath } from "./scripts/chromium.js";

/** These measure running programs, so they run alone, and again if the machine disturbed them. */
const LIVE = /(record|bench|why|guest|docs|perf)\.spec/;

export default defineConfig({
  testDir: "tests/e2e",
  outputDir: "build/test-results",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  workers: 2,
  projects: [
    { name: "files", testIgnore: LIVE, retries: 1 },
    { name: "live", testMatch: LIVE, workers: 1, retries: 2, dependencies: ["files"] },
  ],
  reporter: [["list"], ["json", { outputFile: "build/test-results.json" }]],
  use: {
    actionTimeout: 15_000,
    viewport: { width: 1500, height: 940 },
    launchOptions: { executablePath, ignoreDefaultArgs: ["--hide-scrollbars"] },
  },
});
