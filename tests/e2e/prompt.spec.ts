import { expect, test } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { knownDat, program } from "./weft";

/** `script` gives the prompt a terminal. */
function openPrompt() {
  const env = { ...process.env, TERM: "xterm", SHELL: "/bin/sh", XDG_STATE_HOME: test.info().outputPath("state") };
  const child = spawn("script", ["-qec", `exec '${program}' sql - '${knownDat}'`, "/dev/null"], { env });
  let screen = "";
  child.stdout.on("data", (data) => (screen += String(data)));
  return {
    exit: once(child, "exit"),
    async type(keys: string, expected: RegExp) {
      screen = "";
      child.stdin.write(keys);
      await expect.poll(() => screen).toMatch(expected);
    },
  };
}

test("the prompt lists tables, stops a slow query, and remembers", async () => {
  const first = openPrompt();
  await first.type("", /weft> /);
  await first.type(".tables\r", /thread_state[^]*weft> /);
  await first.type("select count(*) from sched a, sched b, sched c, sched d;\r", /sched d;\r*\n/);
  await new Promise((resolve) => setTimeout(resolve, 300));
  await first.type("\x03", /the query was stopped[^]*weft> /);
  await first.type("select count(*) + 1\r", /\.\.\. /);
  await first.type("from sched;\r", /1395[^]*weft> /);
  await first.type("\x04", /\n/);
  expect((await first.exit)[0]).toBe(0);

  const second = openPrompt();
  await second.type("", /weft> /);
  await second.type("\x1b[A\r", /1395[^]*weft> /);
  await second.type(".quit\r", /\n/);
  expect((await second.exit)[0]).toBe(0);
});
