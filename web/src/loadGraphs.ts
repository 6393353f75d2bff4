// Stacked areas of each item's share of the samples. src/serve/profile_calls.c has the layout of the reply.
import { covering, getFloats, records, type Table } from "./api";
import { nearScreen, type Context } from "./canvas";
import { cssColour } from "./format";
import type { Row } from "./layout";
import type { Session } from "./session";
import { STRAP_TEXT } from "./theme";

const PIXELS_PER_BUCKET = 3;
const MAX_BUCKETS = 1024;
const LIFE_MARK_HEIGHT = 8;
const CAPTION_HEIGHT = 12;

export interface Band {
  item: number | null;
  name: string;
  colour: number;
  first_ns: number;
  last_ns: number;
}

export interface LoadGraphs {
  start: number;
  width: number;
  buckets: number;
  /** From the top of the stack. */
  bands: Band[];
  /** By a row's key: for each bucket, each band's share. */
  shares: Map<string, Float32Array>;
}

export async function fetchLoadGraphs(session: Session, keys: string[]): Promise<LoadGraphs> {
  const { profile } = session;
  type Rest = Pick<LoadGraphs, "start" | "width" | "buckets"> & { bands: Table };
  const [floats, rest] = await getFloats<Rest>("load-graphs", {
    ...covering(session.view.get()),
    ...profile.parameters(),
    by: profile.graphedBy(),
    threshold: profile.threshold.get(),
    buckets: Math.min(Math.ceil(session.size.get().width / PIXELS_PER_BUCKET), MAX_BUCKETS),
    graphs: keys.map((key) => key.slice(1) || -1).join(),
  });
  const each = floats.length / keys.length;
  const shares = new Map(keys.map((key, i) => [key, floats.subarray(i * each, (i + 1) * each)]));
  return { ...rest, bands: records(rest.bands), shares };
}

function areaOf(row: Row): { floor: number; height: number } {
  const below = row.key === "m" ? LIFE_MARK_HEIGHT : 1;
  return { floor: row.top + row.height - below, height: row.height - below - 3 };
}

/** The name goes in the widest box that the band holds throughout. */
function paintCaption(context: Context, name: string, edges: number[], tops: number[], bottoms: number[]): void {
  let best = { left: 0, room: 0, y: 0 };
  for (let first = 0, end; first < tops.length; first = Math.max(end, first + 1)) {
    let [top, bottom] = [-Infinity, Infinity];
    for (end = first; end < tops.length; end++) {
      const [lower, higher] = [Math.max(top, tops[end] ?? 0), Math.min(bottom, bottoms[end] ?? 0)];
      if (higher - lower < CAPTION_HEIGHT) break;
      [top, bottom] = [lower, higher];
    }
    const left = Math.max(edges[first] ?? 0, 0) + 4;
    const room = Math.min(edges[end] ?? 0, context.canvas.clientWidth) - left - 2;
    if (room > best.room) best = { left, room, y: (top + bottom) / 2 };
  }
  context.fillStyle = STRAP_TEXT;
  if (context.measureText(name).width <= best.room) context.fillText(name, best.left, best.y + 0.5);
}

function paintLifeMarks(context: Context, session: Session, bands: Band[], y: number): void {
  for (const band of bands.filter(({ item }) => item !== null).reverse()) {
    const [first = 0, last = 0] = [band.first_ns, band.last_ns].map((time) => nearScreen(session.xOf(time)));
    context.fillStyle = cssColour(band.colour);
    context.fill(new Path2D(`M${first} ${y}l5 3l-5 3zM${last} ${y}l-5 3l5 3z`));
  }
}

export function paintLoadGraph(context: Context, session: Session, graphs: LoadGraphs, row: Row): void {
  const shares = graphs.shares.get(row.key ?? "");
  if (!shares) return;
  const { bands, buckets, start, width } = graphs;
  const { floor, height } = areaOf(row);
  const edges = Array.from({ length: buckets + 1 }, (_, i) => Math.round(nearScreen(session.xOf(start + i * width))));
  let bottoms = new Array<number>(buckets).fill(floor);
  for (const [index, band] of [...bands.entries()].reverse()) {
    const tops = bottoms.map((bottom, i) => bottom - height * (shares[i * bands.length + index] ?? 0));
    context.beginPath();
    tops.forEach((top, i) => {
      const [left = 0, right = 0, bottom = 0] = [edges[i], edges[i + 1], bottoms[i]];
      if (top < bottom) context.rect(left, top, right - left, bottom - top);
    });
    context.fillStyle = cssColour(band.colour);
    context.fill();
    paintCaption(context, band.name, edges, tops, bottoms);
    bottoms = tops;
  }
  if (row.key === "m") paintLifeMarks(context, session, bands, floor + 1);
}

export function bandAt(graphs: LoadGraphs, row: Row, time: number, y: number): { band: Band; share: number } | null {
  const bucket = Math.floor((time - graphs.start) / graphs.width);
  const { floor, height } = areaOf(row);
  let left = (floor - y) / height;
  for (const [index, band] of [...graphs.bands.entries()].reverse()) {
    const share = graphs.shares.get(row.key ?? "")?.[bucket * graphs.bands.length + index] ?? 0;
    if (left >= 0 && left < share) return { band, share };
    left -= share;
  }
  return null;
}
