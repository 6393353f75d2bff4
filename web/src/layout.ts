// Where each row of the timeline lies. A y counts from the top of the view, and an offset from the top of all rows.
import { CONTINUES, IS_HEAT, NO_ROW, type Caption, type Outline, type Track } from "./outline";
import { scrollingOf } from "./scrolling";

const HEIGHTS = new Map(Object.entries({ c: 34, t: 26, l: 18, n: 32, r: 32, e: 32, b: 84, m: 130, s: 40 }));
const HEAT_MAP_HEIGHT = 200;
const HEADING_HEIGHT = 24;
const LEAST_HEIGHT = 12;
/** Pinned tracks that take more of the view scroll with the rest. */
const MOST_PINNED = 0.7;

/** A row as it is just now. */
export interface Row {
  index: number;
  key: string | null;
  track: Track;
  level: number;
  readonly info: Caption;
  top: number;
  offset: number;
  height: number;
  isHeat: boolean;
  /** Whether it stays in view. */
  isFixed: boolean;
}

/** What a search makes of a row. */
export const MATCHES = 1;
export const HOLDS_MATCH = 2;

/** Tracks are given by their indexes. */
export interface Plan {
  pinned: number[];
  hidden: ReadonlySet<number>;
  scales: ReadonlyMap<number, number>;
  /** It finds what is hidden or folded too. */
  found: Uint8Array | null;
  showsHeat: boolean;
  viewHeight: number;
  scrollTop: () => number;
  isFolded: (track: number) => boolean;
  eachChild: (parent: number, visit: (child: number) => void) => void;
}

/** Megabytes for each change would keep the collector busy, so each layout takes the place of the last. */
let spare = new Uint32Array();

export class Layout {
  /** Of the rows that are shown. A place is a row's number among those. */
  count = 0;
  height = 0;
  readonly pinnedHeight: number = 0;

  private readonly pinnedCount: number = 0;
  private readonly pinned: Set<number>;
  private readonly indexes: Uint32Array;
  private readonly offsets: Uint32Array;
  /** By index: the place plus one, or 0. */
  private readonly places: Uint32Array;

  constructor(
    readonly outline: Outline,
    readonly plan: Plan,
  ) {
    const { count } = outline;
    if (spare.length <= 3 * count) spare = new Uint32Array(3 * count + 1);
    this.indexes = spare.subarray(0, count);
    this.places = spare.subarray(count, 2 * count).fill(0);
    this.offsets = spare.subarray(2 * count).fill(0, 0, 1);
    this.pinned = new Set(plan.pinned);
    for (const track of this.pinned) this.addTrack(track, this.scaleOf(outline.parent(track)), null, false);
    if (this.height <= plan.viewHeight * MOST_PINNED) [this.pinnedCount, this.pinnedHeight] = [this.count, this.height];
    this.addChildren(NO_ROW, 1, plan.found, plan.found !== null);
  }

  private scaleOf(track: number): number {
    return track === NO_ROW ? 1 : (this.plan.scales.get(track) ?? this.scaleOf(this.outline.parent(track)));
  }

  private isHeat(index: number): boolean {
    return this.plan.showsHeat && this.outline.is(IS_HEAT, index);
  }

  private heightOf(index: number, scale: number): number {
    const height = HEIGHTS.get(this.outline.letter(index));
    if (!height) return HEADING_HEIGHT;
    if (!this.isHeat(index)) return Math.max(Math.round(height * scale), LEAST_HEIGHT);
    const heading = this.outline.parent(index);
    const lines = this.outline.end(heading) - heading - 1;
    return Math.max(Math.round(Math.min(Math.floor(HEAT_MAP_HEIGHT / lines), 14) * scale), 2);
  }

  private addRow(index: number, scale: number): void {
    this.indexes[this.count++] = index;
    this.places[index] = this.count;
    this.offsets[this.count] = this.height += this.heightOf(index, scale);
  }

  private addTrack(track: number, inherited: number, found: Uint8Array | null, opensAll: boolean): void {
    const { outline, plan } = this;
    if (found ? !found[track] : !opensAll && plan.hidden.has(track)) return;
    const scale = plan.scales.get(track) ?? inherited;
    this.addRow(track, scale);
    if (outline.end(track) === track + 1 || (!opensAll && plan.isFolded(track))) return;
    let next = track + 1;
    while (outline.is(CONTINUES, next)) this.addRow(next++, scale);
    if (next < outline.end(track)) this.addChildren(track, scale, found?.[track] === MATCHES ? null : found, opensAll);
  }

  private addChildren(parent: number, scale: number, found: Uint8Array | null, opensAll: boolean): void {
    this.plan.eachChild(parent, (child) => {
      if (!this.pinned.has(child)) this.addTrack(child, scale, found, opensAll);
    });
  }

  private scrolled(): number {
    return Math.round(this.plan.scrollTop());
  }

  scrolling(viewHeight: number): ReturnType<typeof scrollingOf> {
    return scrollingOf(Math.max(this.height, viewHeight), viewHeight);
  }

  /** -1 if it is not shown. */
  placeOf(index: number): number {
    return (this.places[index] ?? 0) - 1;
  }

  private make(place: number): Row {
    const { outline } = this;
    const [index, offset, isFixed] = [this.indexes[place] ?? 0, this.offsets[place] ?? 0, place < this.pinnedCount];
    return {
      index,
      key: outline.key(index),
      track: outline.track(index),
      level: outline.level(index),
      get info() {
        return outline.caption(index);
      },
      top: isFixed ? offset : offset - this.scrolled(),
      offset,
      height: (this.offsets[place + 1] ?? 0) - offset,
      isHeat: this.isHeat(index),
      isFixed,
    };
  }

  private makeAll(first: number, end: number): Row[] {
    return Array.from({ length: Math.min(end, this.count) - first }, (_, i) => this.make(first + i));
  }

  row(place: number): Row | undefined {
    return place >= 0 && place < this.count ? this.make(place) : undefined;
  }

  /** By its key, or its track's id. */
  rowOf(key: string): Row | undefined {
    return this.row(this.placeOf(this.outline.indexOf(key)));
  }

  /** The first row that scrolls and ends below y. */
  placeAt(y: number): number {
    const offset = y + this.scrolled();
    let low = this.pinnedCount;
    for (let high = this.count; low < high;) {
      const middle = (low + high) >> 1;
      if ((this.offsets[middle + 1] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  rowAt(y: number): Row | undefined {
    return this.fixedRows().find(({ top, height }) => y < top + height) ?? this.row(this.placeAt(y));
  }

  fixedRows(): Row[] {
    return this.makeAll(0, this.pinnedCount);
  }

  /** Without the fixed ones. */
  rowsBetween(top: number, bottom: number): Row[] {
    return this.makeAll(this.placeAt(top), this.placeAt(bottom) + 1);
  }
}
