// The server's calls. Every time here is nanoseconds from the trace's start.
import { Value } from "./value";

export type Cell = string | number | null;
export type Unit = "text" | "id" | "count" | "duration" | "time" | "percent" | "real" | "any";

export interface Column {
  name: string;
  heading: string;
  unit: Unit;
  hidden: boolean;
  /** Of durations: the column of other amounts that is shown as part of this one. */
  twin?: number;
}

export interface Table {
  columns: Column[];
  rows: Cell[][];
  /** Of the threads in the column utid. */
  colours: Record<number, number>;
  /** How many rows there are, of which `rows` may be only the first. */
  total: number;
  note: string | null;
}

export interface Range {
  from: number;
  to: number;
}

export type Parameters = Record<string, string | number>;

/** A request that the server found wrong, such as a filter with a typing error. */
export class Refusal extends Error {}

/** The server does not answer. */
export class Gone extends Error {}

/** Browsers, and the server, stop at 2 MiB. */
const LONGEST_ADDRESS = 2_000_000;

export const isGone = new Value(false);
/** What came of the last thing that the user asked for, if that needs saying. */
export const message = new Value<{ text: string; isFailure: boolean } | null>(null);

export async function request(call: string, parameters: Parameters, init?: RequestInit): Promise<Response> {
  const query = new URLSearchParams(Object.entries(parameters).map(([name, value]) => [name, String(value)]));
  const address = `${call.startsWith("/") ? "" : "api/"}${call}?${query.toString()}`;
  if (address.length > LONGEST_ADDRESS) throw new Refusal("too many tracks or tasks are chosen; choose fewer");
  const response = await fetch(address, init).catch(() => {
    throw new Gone("weft has stopped");
  });
  if (response.status === 403) throw new Gone("weft has stopped");
  isGone.set(false);
  if (response.status === 400) throw new Refusal(await response.text());
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function textOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export async function getJson<T>(call: string, parameters: Parameters = {}): Promise<T> {
  return (await (await request(call, parameters)).json()) as T;
}

export async function getBytes(call: string, parameters: Parameters): Promise<ArrayBuffer> {
  return (await request(call, parameters)).arrayBuffer();
}

/** For a reply that, from `offset` on, has words of 32 bits after their number, and then JSON. */
export function unpack(reply: ArrayBuffer, offset = 0): [words: [ArrayBuffer, number, number], rest: unknown] {
  const count = new DataView(reply).getUint32(offset, true);
  return [
    [reply, offset + 4, count],
    JSON.parse(new TextDecoder().decode(new Uint8Array(reply, offset + 4 + 4 * count))),
  ];
}

export async function getFloats<T>(call: string, parameters: Parameters): Promise<[Float32Array, T]> {
  const [words, rest] = unpack(await getBytes(call, parameters));
  return [new Float32Array(...words), rest as T];
}

export function showFailure(error: unknown): void {
  if (error instanceof Gone) isGone.set(true);
  else message.set({ text: textOf(error), isFailure: true });
}

/** Lets work go on by itself, and shows its failure. */
export function inBackground(work: Promise<unknown>): void {
  work.catch(showFailure);
}

/** Wraps `work` so that one run is under way at a time, and calls during it lead to one more. */
export function oneAtATime(work: () => Promise<void>): () => void {
  let wanted = false;
  let running = false;
  async function drain(): Promise<void> {
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = false;
    }
  }
  return () => {
    wanted = true;
    if (!running) inBackground(drain());
  };
}

/** A table's rows as objects, by column name. */
export function records<T>(table: Table): T[] {
  return table.rows.map((cells) => {
    const record: Record<string, Cell | undefined> = {};
    table.columns.forEach(({ name }, i) => (record[name] = cells[i]));
    return record as T;
  });
}

/** The whole nanoseconds that cover a range. */
export function covering(range: Range): Parameters & Range {
  const from = Math.floor(range.from);
  return { from, to: Math.max(Math.ceil(range.to), from + 1) };
}
