// Which tracks are shown, in what order and how large; and how far they are scrolled.
import { getJson, inBackground, oneAtATime } from "./api";
import { flipped } from "./choice";
import { HOLDS_MATCH, Layout, type Row } from "./layout";
import { CONTINUES, IS_FOLDED, NO_ROW, Outline, type Track } from "./outline";
import type { Store } from "./store";
import { Value, watchAll } from "./value";

const LEAST_SCALE = 0.3;
const MOST_SCALE = 12;

/** The parameters of src/serve/track_calls.c. */
export type Recipe = Record<string, string> & { name: string };

/** Gives the track's number. */
function makeTrack(recipe: Recipe): Promise<number> {
  return getJson("track", recipe);
}

export class Arrangement {
  readonly layout: Value<Layout>;
  readonly scrollTop: Value<number>;
  readonly search: Value<string>;
  readonly showsHeat: Value<boolean>;
  readonly recipes: Value<Recipe[]>;
  readonly outline: Value<Outline>;
  /** It is replaced when captions have arrived. */
  readonly captioned = new Value({});
  /** These hold the ids of tracks. The keys act on the current one, and the reports count the limited ones. */
  readonly current: Value<string>;
  readonly pinned: Value<string[]>;
  readonly hidden: Value<string[]>;
  readonly limited: Value<string[]>;

  private readonly folding: Value<{ all: string; flipped: string[] }>;
  private readonly scales: Value<Record<string, number>>;
  private readonly ranks: Value<Record<string, number>>;
  private found: { outline: Outline; rows: Uint8Array } | null = null;

  constructor(
    outline: Outline,
    store: Store,
    private readonly size: Value<{ height: number }>,
  ) {
    this.outline = new Value(outline);
    this.search = store.keep("find", "");
    this.showsHeat = store.keep("heat", true);
    this.recipes = store.keep<Recipe[]>("added", [], [{ name: "", "*": "" }]);
    this.current = store.keep("track", "");
    this.pinned = store.keep<string[]>("pinned", [], [""]);
    this.hidden = store.keep<string[]>("hidden", [], [""]);
    this.limited = store.keep<string[]>("limited", [], [""]);
    this.folding = store.keep("folded", { all: "", flipped: [] as string[] }, { all: "", flipped: [""] });
    this.scales = store.keep("heights", {}, { "*": 0 });
    this.ranks = store.keep("order", {}, { "*": 0 });
    this.scrollTop = store.keep("scroll", 0);
    this.layout = new Value(this.layOut());
    const update = (): void => this.layout.set(this.layOut());
    watchAll([this.outline, this.showsHeat, this.pinned, this.hidden, this.folding, this.scales, this.ranks], update);
    size.watch(() => this.pinned.get().length > 0 && update());
    const searchAgain = oneAtATime(() => this.runSearch().then(update));
    this.outline.watch(() => this.search.get() && searchAgain());
    this.search.watch(() => {
      this.scrollTop.set(0);
      if (this.search.get()) return searchAgain();
      this.found = null;
      update();
    });
    this.recipes.watch(oneAtATime(() => this.loadAdded()));
  }

  private async runSearch(): Promise<void> {
    const outline = this.outline.get();
    const rows = await outline.search(this.search.get());
    for (let index = outline.count; index--;)
      if (rows[index] && outline.parent(index) !== NO_ROW) rows[outline.parent(index)] ||= HOLDS_MATCH;
    this.found = this.search.get() ? { outline, rows } : null;
  }

  /** One that fails does not keep the others away. */
  private async loadAdded(): Promise<void> {
    const requests = this.recipes.get().map(async (recipe) => [await makeTrack(recipe), recipe.name] as const);
    for (const request of requests) inBackground(request);
    const made = (await Promise.allSettled(requests)).flatMap((one) => (one.status === "fulfilled" ? [one.value] : []));
    const outline = await Outline.load(new Map(made));
    outline.takeCaptionsOf(this.outline.get());
    this.outline.set(outline);
  }

  /** With the headings of the fixed ones, which their labels may name. */
  async loadCaptions(rows: Row[]): Promise<void> {
    const headings = rows.flatMap(({ isFixed, track }) => (isFixed && track.parent !== NO_ROW ? track.parent : []));
    if (await this.outline.get().loadCaptions([...rows.map(({ index }) => index), ...headings])) this.captioned.set({});
  }

  private layOut(): Layout {
    const outline = this.outline.get();
    const scales = [...this.byIndex(this.scales.get())].map(
      ([index, scale]) => [index, Math.min(scale, MOST_SCALE)] as const,
    );
    return new Layout(outline, {
      pinned: this.indexesOf(this.pinned.get()),
      hidden: new Set(this.indexesOf(this.hidden.get())),
      scales: new Map(scales),
      found: this.found?.outline === outline ? this.found.rows : null,
      showsHeat: this.showsHeat.get(),
      viewHeight: this.size.get().height,
      scrollTop: () => this.scrollTop.get(),
      isFolded: this.foldingRule(),
      eachChild: this.orderingRule(),
    });
  }

  /** By its id, or the key of one of its rows. */
  find(id: string): Track | undefined {
    const index = this.outline.get().indexOf(id);
    return index === NO_ROW ? undefined : this.outline.get().track(index);
  }

  parentOf({ parent }: Track): Track | undefined {
    return parent === NO_ROW ? undefined : this.outline.get().track(parent);
  }

  private indexesOf(ids: string[]): number[] {
    return ids.flatMap((id) => this.find(id)?.index ?? []);
  }

  private byIndex(byId: Record<string, number>): Map<number, number> {
    return new Map(Object.entries(byId).flatMap(([id, value]) => this.indexesOf([id]).map((index) => [index, value])));
  }

  /** The ranks of the tracks that were added or moved. That of any other is its index. */
  private movedRanks(): Map<number, number> {
    const added = this.outline.get().addedRoots.map((index, i) => [index, -1 - i] as const);
    return new Map([...added, ...this.byIndex(this.ranks.get())]);
  }

  /** Gives what goes through the children of a track by rank. */
  private orderingRule(): (parent: number, visit: (child: number) => void) => void {
    const [outline, ranks] = [this.outline.get(), this.movedRanks()];
    const sorted = [...ranks].sort(([, a], [, b]) => a - b);
    const parents = new Set(sorted.map(([index]) => outline.parent(index)));
    return (parent, visit) => {
      const moved = parents.has(parent) ? sorted.filter(([index]) => outline.parent(index) === parent) : [];
      for (let child = parent + 1; child < outline.end(parent); child = outline.end(child)) {
        if (outline.is(CONTINUES, child) || ranks.has(child)) continue;
        for (; moved[0] && moved[0][1] < child; moved.shift()) visit(moved[0][0]);
        visit(child);
      }
      for (const [index] of moved) visit(index);
    };
  }

  private foldingRule(): (track: number) => boolean {
    const [outline, { all, flipped: ids }] = [this.outline.get(), this.folding.get()];
    const others = new Set(this.indexesOf(ids));
    return (track) =>
      (all ? all === "folded" && outline.parent(track) === NO_ROW : outline.is(IS_FOLDED, track)) !== others.has(track);
  }

  isFolded(track: Track): boolean {
    return this.layout.get().plan.isFolded(track.index);
  }

  fold(track: Track): void {
    const folding = this.folding.get();
    this.folding.set({ ...folding, flipped: flipped(folding.flipped, track.id) });
  }

  foldAll(all: "folded" | "open"): void {
    this.folding.set({ all, flipped: [] });
    this.scrollTop.set(0);
  }

  toggle(list: "pinned" | "hidden" | "limited", track: Track): void {
    this[list].set(flipped(this[list].get(), track.id));
  }

  resize(track: Track, factor: number): void {
    const scales = this.scales.get();
    const scale = Math.min(Math.max((scales[track.id] ?? 1) * factor, LEAST_SCALE), MOST_SCALE);
    this.scales.set({ ...scales, [track.id]: scale });
  }

  /** Whether one can be moved to where the other is. */
  arePeers(track: Track, other: Track): boolean {
    const [first, second] = [track, other].map(({ id }) => this.pinned.get().includes(id));
    return first === second && (first === true || track.parent === other.parent);
  }

  /** Its peers and itself, in order. */
  private peersOf(track: Track): number[] {
    const [layout, peers] = [this.layout.get(), [] as number[]];
    const { pinned, eachChild } = layout.plan;
    if (pinned.includes(track.index)) return pinned;
    eachChild(track.parent, (other) => layout.placeOf(other) >= 0 && !pinned.includes(other) && peers.push(other));
    return peers;
  }

  /** It takes the place of a peer, or of the one that is some places on; and that gives way. */
  move(track: Track, target: Track | number): void {
    const peers = this.peersOf(track);
    const place = typeof target === "number" ? peers.indexOf(track.index) + target : peers.indexOf(target.index);
    if ((peers[place] ?? track.index) === track.index) return;
    const others = peers.filter((other) => other !== track.index);
    if (this.pinned.get().includes(track.id)) {
      others.splice(place, 0, track.index);
      return this.pinned.set(others.map((index) => this.outline.get().track(index).id));
    }
    const ranks = this.movedRanks();
    const [before, after] = [others[place - 1], others[place]].map((other) => ranks.get(other ?? NO_ROW) ?? other);
    const rank = ((before ?? (after ?? 0) - 1) + (after ?? (before ?? 0) + 1)) / 2;
    this.ranks.set({ ...this.ranks.get(), [track.id]: rank });
  }

  reset(): void {
    for (const list of [this.pinned, this.hidden]) list.set([]);
    for (const record of [this.scales, this.ranks]) record.set({});
    this.folding.set({ all: "", flipped: [] });
  }

  /** Fails, and adds nothing, if the server refuses it. */
  async add(wanted: Recipe): Promise<void> {
    const recipe = { ...wanted };
    for (let count = 2; this.recipes.get().some(({ name }) => name === recipe.name); count++)
      recipe.name = `${wanted.name} (${count})`;
    await makeTrack(recipe);
    this.recipes.set([...this.recipes.get(), recipe]);
    this.search.set("");
    this.scrollTop.set(0);
  }

  remove(track: Track): void {
    for (const list of [this.pinned, this.limited]) list.set(list.get().filter((id) => id !== track.id));
    this.recipes.set(this.recipes.get().filter(({ name }) => `@${name}` !== track.id));
  }

  /** The rows of the trace that the reports are limited to, as the server takes them. */
  limitedRows(): string {
    const outline = this.outline.get();
    const rows = this.indexesOf(this.limited.get()).flatMap((track) =>
      outline.filter((index) => !outline.is(CONTINUES, index), track, outline.end(track)),
    );
    const keys = rows.map((index) => outline.key(index)?.replace(/^s/, "c") ?? "");
    return keys.filter((key) => /^[^m@][^@]*$/.test(key)).join();
  }

  scrollBy(pixels: number): void {
    const most = Math.max(this.layout.get().height - this.size.get().height, 0);
    this.scrollTop.set(Math.min(Math.max(this.scrollTop.get() + pixels, 0), most));
  }

  /** Brings a row, or a track by its id, into view and makes it the current one. */
  reveal(key: string): void {
    const track = this.find(key);
    if (!track) return;
    const find = (): Row | undefined => this.layout.get().rowOf(key);
    if (!find()) this.search.set("");
    for (let at: Track | undefined = track; at && !find(); at = this.parentOf(at)) {
      if (this.hidden.get().includes(at.id)) this.toggle("hidden", at);
      if (this.isFolded(at) && !find()) this.fold(at);
    }
    this.current.set(track.id);
    const [row, { height }, { pinnedHeight }] = [find(), this.size.get(), this.layout.get()];
    if (row && !row.isFixed && (row.top < pinnedHeight || row.top + row.height > height))
      this.scrollBy(row.top - (height + 2 * pinnedHeight) / 3);
  }

  /** Makes the next track above or below the current one; with none, the first in view. */
  step(by: 1 | -1): void {
    const layout = this.layout.get();
    const at = layout.placeOf(layout.outline.indexOf(this.current.get()));
    for (let place = at >= 0 ? at + by : layout.pinnedHeight ? 0 : layout.placeAt(0); ; place += at >= 0 ? by : 1) {
      const row = layout.row(place);
      if (!row) return;
      if (row.index === row.track.index && (at >= 0 || row.top >= 0)) return this.reveal(row.track.id);
    }
  }
}
