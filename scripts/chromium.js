// The browser for tests, benchmarks and pictures: the system's, unless CHROMIUM names another.
import { execFileSync } from "node:child_process";

export const executablePath =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
