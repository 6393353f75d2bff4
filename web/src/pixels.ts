// Turns the server's pixels into a picture, which is then only moved and stretched until the next arrives.
// The layout of a pixel's eight bytes is that of src/analysis/view.h.
import { covering, getBytes, unpack, type Range, type Table } from "./api";
import type { Row } from "./layout";
import { addressOf } from "./outline";
import type { Session } from "./session";
import { theme } from "./theme";
import type { Trace } from "./trace";

const PIXEL_BYTES = 8;
const MAX_COLUMNS = 8192;
const NONE = -1;
const FULL_SHARE = 255;
const TICK_TOP = 2;
const TICK_HEIGHT = 4;
const STRAP_TOP = TICK_TOP + TICK_HEIGHT + 1;
const HATCH_STEP = 6;
const MIN_TAG_WIDTH = 22;

/** A name to write on a strap or slice, between two columns of the picture. */
export interface Tag {
  left: number;
  right: number;
  text: string;
}

export interface Strip {
  top: number;
  height: number;
  tags: Tag[];
  /** How far down the row they are written. */
  tagY: number;
  /** The columns where events resume after a loss. */
  losses: number[];
}

export interface Picture extends Range {
  image: OffscreenCanvas;
  strips: Map<string, Strip>;
}

/** A thread or a slice in a pixel is a place in `colours`. Only those that are wide enough have names. */
interface Reply {
  bytes: ArrayBuffer;
  colours: Int32Array;
  names: Map<number, string>;
}

/** 0xRRGGBB as ImageData holds it. Words are signed throughout, since the engine allocates larger numbers. */
function rgba(colour: number, alpha = 255): number {
  return (alpha << 24) | ((colour & 0xff) << 16) | (colour & 0xff00) | (colour >> 16);
}

function themeColour(name: "woken" | "preempted" | "blocked" | "hatch"): number {
  const digits = theme.get()[name].slice(1);
  return rgba(parseInt(digits.length === 3 ? digits.replace(/./g, "$&$&") : digits, 16));
}

function scaled(share: number, room: number): number {
  return share && Math.ceil((share * room) / FULL_SHARE);
}

/** Draws one row. An x is a column of the image; when nanoseconds are wider than that, several show one pixel. */
class RowPainter {
  readonly tags: Tag[] = [];
  readonly losses: number[] = [];
  private readonly bytes: Uint8Array;
  private readonly words: Int32Array;
  private readonly floats: Float32Array;
  private readonly floor: number;
  private readonly hatchColour = themeColour("hatch");
  private readonly density = devicePixelRatio;
  private readonly tag = { key: NONE, left: 0 };

  constructor(
    private readonly trace: Trace,
    private readonly row: Row,
    private readonly image: Int32Array,
    private readonly width: number,
    private readonly reply: Reply,
    offset: number,
    private readonly pixels: number,
  ) {
    this.bytes = new Uint8Array(reply.bytes, offset, pixels * PIXEL_BYTES);
    this.words = new Int32Array(reply.bytes, offset, pixels * 2);
    this.floats = new Float32Array(reply.bytes, offset, pixels * 2);
    this.floor = row.height - 2;
  }

  private pixelAt(x: number): number {
    return this.pixels === this.width ? x : Math.floor((x * this.pixels) / this.width);
  }

  private startsPixel(x: number): boolean {
    return this.pixelAt(x) !== this.pixelAt(x - 1);
  }

  private fill(x: number, top: number, height: number, colour: number): void {
    const { image, width } = this;
    for (let at = top * width + x, end = at + height * width; at < end; at += width) image[at] = colour;
  }

  private hatch(x: number, share: number): void {
    if (!share || !this.trace.hasRuns) return;
    const end = STRAP_TOP + scaled(share, this.floor - STRAP_TOP);
    const first = STRAP_TOP + HATCH_STEP - 1 - ((Math.floor(x / this.density) + STRAP_TOP - 1) % HATCH_STEP);
    for (let y = first; y < end; y += HATCH_STEP) this.image[y * this.width + x] = this.hatchColour;
  }

  /** Columns in a row with one key share a tag. */
  private mark(x: number, key: number, text: (key: number) => string, isNew = false): void {
    const open = this.tag;
    if (key === open.key && !isNew) return;
    if (open.key !== NONE && x - open.left >= MIN_TAG_WIDTH * this.density) {
      this.tags.push({ left: open.left, right: x, text: text(open.key) });
    }
    open.key = key;
    open.left = x;
  }

  cpu(): void {
    const { colours, names } = this.reply;
    const room = this.floor - STRAP_TOP;
    const name = (thread: number): string => names.get(thread) ?? "";
    for (let x = 0; x <= this.width; x++) {
      const pixel = this.pixelAt(x);
      const thread = this.words[pixel * 2] ?? NONE;
      const busy = this.bytes[pixel * 8 + 4] ?? 0;
      this.mark(x, busy > FULL_SHARE * 0.75 ? thread : NONE, name);
      if (x === this.width) break;
      const colour = rgba(colours[thread === NONE ? 0 : thread] ?? 0);
      const height = scaled(busy, room);
      this.hatch(x, this.bytes[pixel * 8 + 5] ?? 0);
      this.fill(x, this.floor - height, height, colour);
      if (this.bytes[pixel * 8 + 6] && this.startsPixel(x)) this.fill(x, TICK_TOP, TICK_HEIGHT, colour);
      if (this.bytes[pixel * 8 + 7] && this.startsPixel(x)) this.losses.push(x);
    }
  }

  /** Waits are stacked on the running time, and are a third as thick. */
  thread(): void {
    const room = this.floor - STRAP_TOP;
    const waits = [themeColour("woken"), themeColour("preempted"), themeColour("blocked")];
    const tick = rgba(this.row.info.colour ?? 0);
    const tickHeight = this.trace.profiles.length && !this.trace.hasScheduling ? this.floor - TICK_TOP : TICK_HEIGHT;
    const name = (cpu: number): string => (cpu in this.trace.cpuColours ? `CPU ${cpu}` : "running");
    for (let x = 0; x <= this.width; x++) {
      const at = this.pixelAt(x) * 8;
      const cpu = (this.words[at / 4] ?? 0) & 0xffff;
      const running = this.bytes[at + 2] ?? 0;
      this.mark(x, running > FULL_SHARE * 0.85 ? cpu : NONE, name);
      if (x === this.width) break;
      this.hatch(x, this.bytes[at + 6] ?? 0);
      let top = this.floor - scaled(running, room);
      this.fill(x, top, this.floor - top, rgba(this.trace.cpuColours[cpu] ?? this.trace.noCpuColour));
      for (let wait = 0; wait < waits.length; wait++) {
        const height = scaled(this.bytes[at + 3 + wait] ?? 0, Math.round(room / 3));
        this.fill(x, (top -= height), height, waits[wait] ?? 0);
      }
      if (this.bytes[at + 7] && this.startsPixel(x)) this.fill(x, TICK_TOP, tickHeight, tick);
    }
  }

  /** A pixel that is mostly empty is paler, and so is a slice whose end was not seen. */
  lane(): void {
    const { colours, names } = this.reply;
    const name = (label: number): string => names.get(label) ?? "";
    for (let x = 0; x <= this.width; x++) {
      const pixel = this.pixelAt(x);
      const label = this.words[pixel * 2] ?? NONE;
      const isNew = this.bytes[pixel * 8 + 5] === 1 && this.startsPixel(x);
      const followsWideSlice = isNew && this.tag.key !== NONE && x - this.tag.left > 3;
      this.mark(x, label, name, isNew);
      if (label === NONE) continue;
      const alpha =
        (140 + ((this.bytes[pixel * 8 + 4] ?? 0) * 115) / FULL_SHARE) * (this.bytes[pixel * 8 + 6] ? 0.65 : 1);
      this.fill(x, 1, this.row.height - 1, rgba(colours[label] ?? 0, Math.round(alpha)));
      if (followsWideSlice) this.fill(x - 1, 1, this.row.height - 1, 0);
    }
  }

  /** A pixel has the colour of its maximum, so that no spike is lost, and a steep one takes its neighbours too. */
  heat(): void {
    const { minimum, maximum } = this.row.info;
    const ramp = this.trace.ramp.map((colour) => rgba(colour));
    const low = Math.min(minimum ?? 0, 0);
    const scale = (ramp.length - 1) / (Math.max(maximum ?? 0, 0) - low || 1);
    const stepAt = (x: number): number => Math.round(((this.floats[this.pixelAt(x) * 2 + 1] ?? NaN) - low) * scale);
    for (let x = 0; x < this.width; x++) {
      const near = Math.max(stepAt(x - 1) || 0, stepAt(x + 1) || 0);
      const step = near - stepAt(x) > ramp.length / 2 ? near : stepAt(x);
      this.fill(x, 0, this.row.height - Number(this.row.height > 8), ramp[Math.min(step, ramp.length - 1)] ?? 0);
    }
  }

  /** Pale up to the pixel's minimum, and solid from there to its maximum. */
  counter(): void {
    const { minimum, maximum, colour } = this.row.info;
    const low = Math.min(minimum ?? 0, 0);
    const scale = (this.floor - 4) / (Math.max(maximum ?? 0, 0) - low || 1);
    const yOf = (value: number): number => Math.max(this.floor - 1 - Math.round((value - low) * scale), 0);
    for (let x = 0; x < this.width; x++) {
      const least = this.floats[this.pixelAt(x) * 2] ?? NaN;
      const most = this.floats[this.pixelAt(x) * 2 + 1] ?? NaN;
      if (Number.isNaN(most)) continue;
      const [top, bottom] = [yOf(most), Math.min(yOf(least), this.floor - 1)];
      this.fill(x, bottom, this.floor - bottom, rgba(colour ?? 0, 110));
      this.fill(x, top, bottom - top + 1, rgba(colour ?? 0));
    }
  }
}

async function fetchPixels(track: string, rows: Row[], range: Range, pixels: number, named: number): Promise<Reply> {
  const keys = rows.map(({ key }) => addressOf(key ?? "").row);
  const bytes = await getBytes("pixels", { ...range, pixels, named, track, rows: keys.join() });
  const [words, names] = unpack(bytes, rows.length * pixels * PIXEL_BYTES);
  return { bytes, colours: new Int32Array(...words), names: new Map((names as Table).rows as [number, string][]) };
}

/** Megabytes for each frame would keep the collector busy, so each picture takes the place of the last. */
const canvas = new OffscreenCanvas(1, 1);
let spare = new ImageData(1, 1);

function blankImage(width: number, height: number): ImageData {
  if (spare.width !== width || spare.height < height) spare = new ImageData(width, Math.ceil(height * 1.2));
  spare.data.fill(0, 0, width * height * 4);
  return spare;
}

/** `rows` are tracks, not headings. The trace's own take one request, and each added track another. */
export async function fetchPicture({ trace, tracks, view, size }: Session, rows: Row[]): Promise<Picture> {
  const range = covering(view.get());
  const width = Math.min(Math.round(size.get().width * devicePixelRatio), MAX_COLUMNS);
  const pixels = Math.min(width, range.to - range.from);
  const named = Math.min(Math.floor((MIN_TAG_WIDTH * devicePixelRatio * pixels) / width), pixels);
  const sourceOf = ({ key }: Row): string => addressOf(key ?? "").track;
  const requests = [...new Set(rows.map(sourceOf))].map(async (track) => {
    const own = rows.filter((row) => sourceOf(row) === track);
    const reply = await fetchPixels(track, own, range, pixels, named);
    return own.map((row, i) => ({ row, reply, offset: i * pixels * PIXEL_BYTES }));
  });
  const replies = Promise.all([Promise.all(requests), tracks.loadCaptions(rows)]);
  // While the server works.
  const height = rows.reduce((sum, row) => sum + row.height, 1);
  const data = blankImage(width, height);
  const [parts] = await replies;
  const strips = new Map<string, Strip>();
  let top = 0;
  for (const { row, reply, offset } of parts.flat()) {
    const key = row.key ?? "";
    const image = new Int32Array(data.data.buffer, top * width * 4, row.height * width);
    const painter = new RowPainter(trace, row, image, width, reply, offset, pixels);
    if (key.startsWith("c")) painter.cpu();
    else if (key.startsWith("t")) painter.thread();
    else if (key.startsWith("l")) painter.lane();
    else if (row.isHeat) painter.heat();
    else painter.counter();
    strips.set(key, {
      top,
      height: row.height,
      tags: painter.tags,
      tagY: key.startsWith("l") ? row.height / 2 : (STRAP_TOP + row.height - 2) / 2,
      losses: painter.losses,
    });
    top += row.height;
  }
  if (canvas.width !== width || canvas.height !== data.height) Object.assign(canvas, { width, height: data.height });
  canvas.getContext("2d")?.putImageData(data, 0, 0, 0, 0, width, height);
  return { ...range, image: canvas, strips };
}
