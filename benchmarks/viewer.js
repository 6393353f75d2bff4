// Times the viewer's calls, from the request to the last byte of the reply, over a kept connection.
import { spawn } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import { weft } from "./measure.js";

function client(url) {
  const agent = new http.Agent({ keepAlive: true });
  return async (call, parameters = {}) => {
    const start = performance.now();
    const [response] = await once(
      http.get(`${url}api/${call}?${new URLSearchParams(parameters)}`, { agent }),
      "response",
    );
    const chunks = [];
    for await (const chunk of response) chunks.push(chunk);
    const ms = performance.now() - start;
    if (response.statusCode !== 200) throw new Error(`${call}: ${Buffer.concat(chunks)}`);
    return { ms, bytes: () => Buffer.concat(chunks), json: () => JSON.parse(Buffer.concat(chunks)) };
  };
}

/** The keys of the timeline's first rows that have pixels. */
export async function firstRows(get, most) {
  const count = (await get("find-rows")).bytes().length;
  const at = Array.from({ length: Math.min(count, 10 * most) }, (_, i) => i).join();
  const keys = (await get("captions", { at })).json().rows.map(([key]) => key);
  return keys.filter((key) => /^[ctlnre]/.test(key ?? "")).slice(0, most);
}

export async function withViewer(path, measure) {
  const server = spawn(weft, ["view", "--no-browser", path], { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [line] = await once(server.stdout, "data");
    const get = client(String(line).trim());
    while (!(await get("status")).json().isOpen);
    await measure(get, server.pid);
  } finally {
    server.kill();
  }
}
