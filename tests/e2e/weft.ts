// Running the built program.
import { expect, test } from "@playwright/test";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

export const inProject = (path: string) => join(import.meta.dirname, "../..", path);

export const program = inProject("build/weft");
export const knownDat = inProject("tests/fixtures/known.v7-zstd.dat");
export const knownText = inProject("examples/known.ftrace.txt.xz");
export const overrunText = inProject("tests/fixtures/overrun.ftrace.txt.xz");

export function run(command: string, args: string[], options: object = {}) {
  return spawnSync(command, args, { encoding: "utf8", maxBuffer: 1 << 30, ...options });
}

export const weft = (...args: string[]) => run(program, args);

export function output(command: string, args: string[], options: object = {}) {
  const result = run(command, args, options);
  expect(result.status, `${command} ${args.join(" ")}: ${result.error ?? result.stderr}`).toBe(0);
  return result.stdout;
}

export const json = (...args: string[]) => JSON.parse(output(program, [...args, "--format", "json"]));

export async function serve(...args: string[]) {
  const server = spawn(program, ["view", "--no-browser", ...args], { stdio: ["ignore", "pipe", "pipe"] });
  let said = "";
  server.stderr.on("data", (text) => (said += text));
  const [line] = await once(server.stdout, "data");
  const exit = once(server, "close");
  return {
    url: String(line).split("\n")[0],
    said: () => said,
    async stop() {
      server.kill("SIGINT");
      return (await exit)[0];
    },
  };
}

/** Writes a file in the running test's own folder. */
export function written(name: string, contents: string) {
  const path = test.info().outputPath(name);
  writeFileSync(path, contents);
  return path;
}
