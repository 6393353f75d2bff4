import { expect, test } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import http from "node:http";
import { json, knownDat, program, serve, weft } from "./weft";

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
    "events?first=0&count=1&sort=size",
    "captions?at=-1",
    "captions?at=99999",
    "outline?added=0",
    "sql-rows?run=1&first=0&count=1&sort=0",
    "sql?query=attach 'x.db' as x",
  ]) {
    expect(await statusOf(`${server.url}api/${call}`), call).toBe(400);
  }
  for (const files of ["", "names=a/b&sizes=1", "names=a&sizes=2"])
    expect((await fetch(`${server.url}api/open?${files}`, { method: "POST", body: "abc" })).status, files).toBe(400);
  await server.stop();
});

test("events are sorted, located and searched as a stable sort of the command's has them", async () => {
  type Event = Record<string, string | number>;
  const events: Event[] = json("events", knownDat, "--cpu", "1-3");
  const server = await serve(knownDat);
  const columns = { time: "id", cpu: "cpu", task: "thread", tid: "tid", event: "event", flags: "flags", info: "info" };
  const compare = (a: string | number, b: string | number) =>
    typeof a === "number" ? a - Number(b) : Buffer.compare(Buffer.from(a), Buffer.from(String(b)));
  for (const [name, column] of Object.entries(columns)) {
    for (const sign of [1, -1]) {
      const sort = sign < 0 ? `-${name}` : name;
      const get = (call: string) => fetch(`${server.url}api/${call}&cpus=hide:0&sort=${sort}`);
      const sorted = [...events].sort((a, b) => sign * compare(a[column], b[column]));
      const ids = sorted.map(({ id }) => id);
      const { page } = await (await get("events?first=500&count=1000")).json();
      expect(
        page.rows.map((cells: number[]) => cells.at(-2)),
        sort,
      ).toEqual(ids.slice(500, 1500));
      const csv = await (await get("events?csv=1")).text();
      expect(
        [...csv.matchAll(/,(\d+),\d+\r?$/gm)].map(([, id]) => Number(id)),
        sort,
      ).toEqual(ids);
      expect((await (await get(`locate?id=${ids[777]}`)).json()).position, sort).toBe(777);
      const found = sorted.flatMap(({ info }, position) => (String(info).includes("queue depth") ? position : []));
      const search = async (start: number, backwards: number) =>
        (await (await get(`search?text=queue depth&start=${start}&backwards=${backwards}`)).json()).position;
      expect([await search(found[0] + 1, 0), await search(found[0] + ids.length - 1, 1)], sort).toEqual([
        found[1],
        found.at(-1),
      ]);
    }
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
