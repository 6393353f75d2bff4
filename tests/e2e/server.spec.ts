import { expect, test } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import { knownDat, program, serve, weft } from "./weft";

async function statusOf(url: string, options: http.RequestOptions = {}) {
  const [response] = await once(http.request(url, options).end(), "response");
  response.resume();
  return response.statusCode;
}

test("only the token's holder, from its own page, is answered", async () => {
  const server = await serve(knownDat);
  const other = await serve(knownDat);
  const { origin, host, port, pathname } = new URL(server.url);
  const call = `${server.url}api/trace`;
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  expect(await statusOf(call)).toBe(200);
  expect(await statusOf(call, { headers: { origin, host } })).toBe(200);
  expect(await statusOf(call, { headers: { host: "localhost:9000" } })).toBe(200);
  expect(await statusOf(`${origin}/api/trace`)).toBe(403);
  expect(await statusOf(`${origin}${new URL(other.url).pathname}api/trace`)).toBe(403);
  expect(await statusOf(call, { headers: { host: `127.0.0.1.example.org:${port}` } })).toBe(403);
  expect(await statusOf(call, { headers: { origin: "http://example.org" } })).toBe(403);
  expect(await statusOf(call, { headers: { origin: new URL(other.url).origin } })).toBe(403);
  expect(await statusOf(call, { method: "POST" })).toBe(405);
  expect(await statusOf(origin, { path: `${pathname}../../etc/passwd` })).toBe(404);
  expect(weft("view", "--port", port, knownDat).stderr).toContain(`cannot listen on port ${port}`);
  expect([await server.stop(), await other.stop()]).toEqual([0, 0]);
});

test("wrong parameters are refused", async () => {
  const server = await serve(knownDat);
  for (const call of [
    "nothing",
    "pixels?from=0&to=9&pixels=0&rows=c0",
    "pixels?from=9&to=0&pixels=9&rows=c0",
    "pixels?from=0&to=9&pixels=9&rows=c4",
    "pixels?from=0&to=9&pixels=9&rows=l0&track=0",
    "details?from=0&to=1&row=t99999",
    "event?id=5918",
    "events?first=0&count=1&cpus=only:4",
    "sql-rows?run=1&first=0&count=1&sort=0",
    "sql?query=attach 'x.db' as x",
  ]) {
    expect(await statusOf(`${server.url}api/${call}`), call).toBe(400);
  }
  await server.stop();
});

test("the browser gets the token in a private file, not on its command line", async () => {
  const browser = test.info().outputPath("browser");
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" >"$0.part" && mv "$0.part" "$0.argument"\n', { mode: 0o755 });
  const server = spawn(program, [knownDat], { env: { ...process.env, BROWSER: browser } });
  const url = String((await once(server.stdout, "data"))[0]).trim();
  await expect.poll(() => existsSync(`${browser}.argument`)).toBe(true);
  const page = readFileSync(`${browser}.argument`, "utf8");
  expect(readFileSync(page, "utf8")).toContain(url);
  expect(statSync(page).mode & 0o077).toBe(0);
  server.kill("SIGTERM");
  await once(server, "exit");
  expect(existsSync(page)).toBe(false);
});
