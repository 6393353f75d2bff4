// The timeline's rows as a tree. There may be millions, so each is a few bytes in typed arrays, and is known by its
// index. Names and scales are fetched for the rows that are shown, and searches are the server's.
import { getBytes, getJson, records, type Parameters, type Table } from "./api";

// The bits of a shape, as src/serve/outline_calls.c has them.
const LETTER = 0xff;
const LEVEL_SHIFT = 8;
export const IS_FOLDED = 1 << 10;
export const IS_HEAT = 1 << 11;
/** It is a lane after the first of its track. */
export const CONTINUES = 1 << 12;
const IS_ADDED = 1 << 13;
const ROW_BYTES = 10;

const MOST_CAPTIONS = 10_000;
export const NO_ROW = -1;

export interface Caption {
  name: string | null;
  number: number | null;
  colour: number | null;
  busy_percent: number | null;
  unit: string | null;
  minimum: number | null;
  maximum: number | null;
}

const BLANK: Caption = {
  name: null,
  number: null,
  colour: null,
  busy_percent: null,
  unit: null,
  minimum: null,
  maximum: null,
};

/** A heading, or a row with the lanes that continue it. */
export interface Track {
  index: number;
  /** What saved views call it. */
  id: string;
  /** Of its first row: a letter and ids, as src/analysis/outline.h has them. A heading has none. */
  key: string | null;
  parent: number;
  /** Whether any lanes or tracks are under it. */
  hasInside: boolean;
  isAdded: boolean;
}

/** A row of a track that was added has "@" and that track's number after its key. */
export function addressOf(key: string): { row: string; track: string } {
  const [row = "", track = ""] = key.split("@");
  return { row, track };
}

export class Outline {
  readonly count: number;
  /** The first row of each added track. */
  readonly addedRoots: number[] = [];

  private readonly ids: Uint32Array;
  private readonly others: Uint32Array;
  private readonly shapes: Uint16Array;
  /** That of a lane which continues a track is that track. */
  private readonly parents: Int32Array;
  private readonly ends: Uint32Array;
  /** For the keys that are a letter and one id: by those, the index plus one. */
  private readonly plainKeys = new Map<string, Uint32Array>();
  private readonly otherKeys = new Map<string, number>();
  private readonly captions = new Map<number, Caption>();
  private loading: Promise<unknown> = Promise.resolve();

  /** `added` has the names of added tracks by their numbers. */
  static async load(added: ReadonlyMap<number, string> = new Map()): Promise<Outline> {
    const parameters = { added: [...added.keys()].join() };
    return new Outline(await getBytes("outline", parameters), added, parameters);
  }

  private constructor(
    reply: ArrayBuffer,
    private readonly added: ReadonlyMap<number, string>,
    private readonly parameters: Parameters,
  ) {
    const count = (this.count = reply.byteLength / ROW_BYTES);
    this.ids = new Uint32Array(reply, 0, count);
    this.others = new Uint32Array(reply, 4 * count, count);
    this.shapes = new Uint16Array(reply, 8 * count, count);
    this.parents = new Int32Array(count);
    this.ends = new Uint32Array(count).fill(count);
    for (let index = 0, open = NO_ROW; index < count; index++) {
      if (this.is(CONTINUES, index)) {
        this.parents[index] = open;
        this.ends[index] = index + 1;
      } else {
        for (; open !== NO_ROW && this.level(open) >= this.level(index); open = this.parent(open))
          this.ends[open] = index;
        this.parents[index] = open;
        if (open === NO_ROW && this.is(IS_ADDED, index)) this.addedRoots.push(index);
        open = index;
      }
      if (!this.hasPlainKey(index)) this.otherKeys.set(this.id(index), index).set(this.key(index) ?? "", index);
    }
    this.otherKeys.delete("");
  }

  is(bit: number, index: number): boolean {
    return ((this.shapes[index] ?? 0) & bit) !== 0;
  }

  /** That of its key; "" for a heading. */
  letter(index: number): string {
    return this.is(LETTER, index) ? String.fromCharCode((this.shapes[index] ?? 0) & LETTER) : "";
  }

  level(index: number): number {
    return ((this.shapes[index] ?? 0) >> LEVEL_SHIFT) & 3;
  }

  parent(index: number): number {
    return this.parents[index] ?? NO_ROW;
  }

  /** The first row after it that is not under it. */
  end(index: number): number {
    return index === NO_ROW ? this.count : (this.ends[index] ?? 0);
  }

  /** The CPU, thread, lane or track that it shows. */
  subject(index: number): number {
    return this.ids[index] ?? 0;
  }

  private hasPlainKey(index: number): boolean {
    const letter = this.letter(index);
    return !this.is(IS_ADDED, index) && letter !== "m" && letter !== "r" && letter !== "e";
  }

  key(index: number): string | null {
    const letter = this.letter(index);
    if (!letter || letter === "m") return letter || null;
    const rest = this.hasPlainKey(index) ? "" : `${this.is(IS_ADDED, index) ? "@" : "."}${this.others[index]}`;
    return `${letter}${this.subject(index)}${rest}`;
  }

  private id(index: number): string {
    if (!this.is(IS_ADDED, index)) return this.key(index) ?? `h${index}`;
    const [name, root] = [this.added.get(this.others[index] ?? 0), this.parent(index)];
    return root === NO_ROW ? `@${name}` : `${name}@${index - root}`;
  }

  /** That of which the row is part. */
  track(row: number): Track {
    const index = this.is(CONTINUES, row) ? this.parent(row) : row;
    return {
      index,
      id: this.id(index),
      key: this.key(index),
      parent: this.parent(index),
      hasInside: this.end(index) > index + 1,
      isAdded: this.is(IS_ADDED, index),
    };
  }

  /** The rows between two indexes that pass. */
  filter(passes: (index: number) => unknown, first = 0, end = this.count, most = Infinity): number[] {
    const found = [];
    for (let index = first; index < end && found.length < most; index++) if (passes(index)) found.push(index);
    return found;
  }

  private indexesOf(letter: string): Uint32Array {
    let indexes = this.plainKeys.get(letter);
    if (!indexes) {
      const each = (visit: (index: number) => void): void => {
        for (let index = 0; index < this.count; index++)
          if (this.letter(index) === letter && this.hasPlainKey(index)) visit(index);
      };
      let size = 0;
      each((index) => (size = Math.max(size, this.subject(index) + 1)));
      const made = (indexes = new Uint32Array(size));
      each((index) => (made[this.subject(index)] = index + 1));
      this.plainKeys.set(letter, indexes);
    }
    return indexes;
  }

  /** By a row's key or a track's id. */
  indexOf(name: string): number {
    const [, letter, digits] = /^([a-z])(\d+)$/.exec(name) ?? [];
    const number = Number(digits);
    if (letter === "h") return number < this.count && this.id(number) === name ? number : NO_ROW;
    return letter ? (this.indexesOf(letter)[number] ?? 0) - 1 : (this.otherKeys.get(name) ?? NO_ROW);
  }

  /** Blank until it has been loaded. */
  caption(index: number): Caption {
    return this.captions.get(index) ?? BLANK;
  }

  /** Gives whether any was missing. */
  loadCaptions(indexes: number[]): Promise<boolean> {
    const load = async (): Promise<boolean> => {
      const missing = indexes.filter((index) => !this.captions.has(index));
      if (!missing.length) return false;
      const table = await getJson<Table>("captions", { ...this.parameters, at: missing.join() });
      records<Caption>(table).forEach((caption, i) => this.captions.set(missing[i] ?? NO_ROW, caption));
      const wanted = new Set(indexes);
      for (const index of this.captions.keys()) {
        if (this.captions.size <= MOST_CAPTIONS) break;
        if (!wanted.has(index)) this.captions.delete(index);
      }
      return true;
    };
    return (this.loading = this.loading.then(load, load));
  }

  /** The trace's own rows are the same in both. */
  takeCaptionsOf(other: Outline): void {
    for (const [index, caption] of other.captions) if (!other.is(IS_ADDED, index)) this.captions.set(index, caption);
  }

  /** For each row, whether its name and number have the text. */
  async search(text: string): Promise<Uint8Array> {
    if (!text) return new Uint8Array(this.count).fill(1);
    return new Uint8Array(await getBytes("find-rows", { ...this.parameters, text: text.toLowerCase() }));
  }

  /** The first track of just that name and number, among all or under another. */
  async named(name: string, under = NO_ROW, number: number | "" = ""): Promise<Track | undefined> {
    const found = new Uint8Array(await getBytes("find-rows", { ...this.parameters, name, number }));
    const index = found.subarray(0, this.end(under)).indexOf(1, under + 1);
    return index < 0 ? undefined : this.track(index);
  }
}
