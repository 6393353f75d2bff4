// The state of the viewer, and the moves that change it.
import { covering, getJson, inBackground, records, type Parameters, type Range, type Table } from "./api";
import { Arrangement } from "./arrangement";
import { CHOICE_SHAPE, choiceParameter, EVERYTHING, type Choice } from "./choice";
import type { Row } from "./layout";
import type { LoadGraphs } from "./loadGraphs";
import { addressOf, type Outline } from "./outline";
import { isLoadRow, Profile } from "./profile";
import type { Stack } from "./stacks";
import { Store, type State } from "./store";
import { tabsOf } from "./tabs";
import { chooseTheme } from "./theme";
import type { Trace } from "./trace";
import { Value } from "./value";

/** The narrowest view, in nanoseconds. */
const MIN_SPAN = 20;
const MIN_SLICE_PIXELS = 3;
const MIN_SLICE_MARGIN = 5000;

/** A run, state, slice or counter value. */
export interface Span {
  title: string;
  state: string | null;
  start_ns: number;
  duration_ns: number;
  cpu: number | null;
  utid: number | null;
  waker_utid: number | null;
  waker_cpu: number | null;
  woken_at_ns: number | null;
  ran_at_ns: number | null;
  event: number | null;
  slice: number | null;
  lane: number | null;
}

export interface Flow {
  direction: "in" | "out";
  other: string;
  other_slice: number;
  delay_ns: number;
  from_lane: number;
  from_ns: number;
  to_lane: number;
  to_ns: number;
}

export interface PickedSpan {
  kind: "span";
  row: string;
  span: Span;
  table: Table;
  /** Of a slice, once it is picked. */
  arguments?: Table;
  flows?: Flow[];
}

export interface RawEvent {
  id: number;
  time_ns: number;
  cpu: number;
  tid: number;
  utid: number;
  thread: string;
  flags: string | null;
  buffer: string | null;
  event: string;
  info: string;
}

export interface PickedEvent {
  kind: "event";
  event: RawEvent;
  fields: Table;
}

/** A place in the event list. */
export interface Place {
  position: number;
  id: number;
  time: number;
}

export interface EventFilter {
  expression: string;
  types: Choice;
  threads: Choice;
  cpus: Choice;
}

const NO_FILTER: EventFilter = { expression: "", types: EVERYTHING, threads: EVERYTHING, cpus: EVERYTHING };

export function filterParameters(filter: EventFilter): Parameters {
  return {
    filter: filter.expression,
    types: choiceParameter(filter.types),
    threads: choiceParameter(filter.threads),
    cpus: choiceParameter(filter.cpus),
  };
}

/** A stretch of a critical path. */
export interface PathStep extends Range {
  utid: number;
}

export type Marker = "A" | "B";

async function loadEvent(id: number): Promise<PickedEvent> {
  const reply = await getJson<{ event: Table; fields: Table }>("event", { id });
  const [event] = records<RawEvent>(reply.event) as [RawEvent];
  return { kind: "event", event, fields: reply.fields };
}

async function loadSlice(id: number): Promise<PickedSpan> {
  const reply = await getJson<Record<"details" | "arguments" | "flows", Table>>("slice", { id });
  const [span] = records<Span>(reply.details) as [Span];
  return {
    kind: "span",
    row: `l${span.lane}`,
    span,
    table: reply.details,
    arguments: reply.arguments,
    flows: records(reply.flows),
  };
}

export interface Note extends Range {
  text: string;
}

export type Dialog =
  | { kind: "help" | "palette" }
  | { kind: "track menu"; x: number; y: number }
  | { kind: "counter" | "delay"; events?: string; field?: string };

const RANGE_SHAPE: Range = { from: 0, to: 0 };

/** Enough to pick it again. */
function keyOf(picked: PickedSpan | PickedEvent | null): string {
  if (picked?.kind !== "span") return picked ? `event ${picked.event.id}` : "";
  const { row, span } = picked;
  return span.slice === null || addressOf(row).track ? `${row} ${span.start_ns}` : `slice ${span.slice}`;
}

export class Session {
  readonly store = new Store();
  /** Folded stacks have no times. */
  readonly hasTimeline: boolean;
  readonly whole: Range;
  readonly view: Value<Range>;
  readonly size = new Value({ width: 0, height: 0 });
  readonly tracks: Arrangement;
  /** By a row's key. */
  readonly stacks = new Value<ReadonlyMap<string, Stack>>(new Map());
  readonly stackChoices = this.store.keep<Record<string, Choice>>("layers", {}, { "*": CHOICE_SHAPE });

  /** Within the tracks' canvas. */
  readonly pointer = new Value<{ x: number; y: number } | null>(null);
  readonly dragSelects = this.store.keep("selecting", false);
  readonly picked = new Value<PickedSpan | PickedEvent | null>(null);
  readonly range = this.store.keep<Range | null>("range", null, RANGE_SHAPE);
  readonly markers = this.store.keep<Partial<Record<Marker, number>>>("markers", {}, { "*": 0 });
  readonly notes = this.store.keep<Note[]>("notes", [], [{ ...RANGE_SHAPE, text: "" }]);

  readonly criticalPath = new Value<PathStep[]>([]);

  readonly profile: Profile;
  readonly loadGraphs = new Value<LoadGraphs | null>(null);

  readonly tab: Value<string>;
  readonly eventFilter = this.store.keep("events", NO_FILTER, {
    expression: "",
    types: CHOICE_SHAPE,
    threads: CHOICE_SHAPE,
    cpus: CHOICE_SHAPE,
  });
  /** As src/serve/event_calls.c takes it. */
  readonly eventSort = this.store.keep("event sort", "");
  readonly listPlace = new Value<Place | null>(null);
  readonly theme = this.store.keep("theme", "");
  readonly dialog = new Value<Dialog | null>(null);

  private readonly pickedKey = this.store.keep("picked", "");
  private picks = 0;

  constructor(
    readonly trace: Trace,
    outline: Outline,
  ) {
    this.whole = { from: 0, to: Math.max(trace.duration + 1, MIN_SPAN) };
    this.view = this.store.keep("view", this.fitted(trace.opening));
    this.hasTimeline = trace.duration > 0 || !trace.profiles.length;
    this.profile = new Profile(trace, this.store);
    this.tab = this.store.keep("tab", this.hasTimeline || trace.isComparison ? (tabsOf(trace)[0] ?? "") : "flame");
    this.tracks = new Arrangement(outline, this.store, this.size);
    this.picked.watch(() => this.pickedKey.set(keyOf(this.picked.get())));
    // What is picked may be on a track that is yet to be added.
    this.tracks.outline.watch(() => this.catchUp());
    this.theme.watch(() => chooseTheme(this.theme.get()));
  }

  restore(state: State, names?: readonly string[]): void {
    this.store.restore(state, names);
    this.show(this.view.get());
    this.picks++;
    this.catchUp();
  }

  private catchUp(): void {
    if (this.pickedKey.get() !== keyOf(this.picked.get())) inBackground(this.pickAgain(this.pickedKey.get()));
  }

  private async pickAgain(key: string): Promise<void> {
    const pick = ++this.picks;
    const [what = "", number] = key.split(" ");
    const id = Number(number);
    let picked: PickedSpan | PickedEvent | null = null;
    if (what === "event") picked = await loadEvent(id);
    else if (what === "slice") picked = await loadSlice(id);
    else if (this.tracks.find(what)) picked = await this.spanAt(what, { from: id, to: id + 1 });
    const place = what === "event" ? await this.locate({ id }) : null;
    if (pick !== this.picks) return;
    this.picked.set(picked);
    this.listPlace.set(place);
  }

  /** `y` is within the tracks' canvas. */
  rowAt(y: number): Row | undefined {
    return this.tracks.layout.get().rowAt(y);
  }

  timeAt(x: number): number {
    const { from, to } = this.view.get();
    return from + (x / this.size.get().width) * (to - from);
  }

  xOf(time: number): number {
    const { from, to } = this.view.get();
    return ((time - from) / (to - from)) * this.size.get().width;
  }

  /** The times under some pixels on each side of x. */
  around(x: number, pixels: number): Range {
    return { from: this.timeAt(x - pixels), to: this.timeAt(x + pixels) };
  }

  private fitted(range: Range): Range {
    const span = Math.min(Math.max(range.to - range.from, MIN_SPAN), this.whole.to);
    const from = Math.min(Math.max((range.from + range.to - span) / 2, 0), this.whole.to - span);
    return { from, to: from + span };
  }

  show(range: Range): void {
    this.view.set(this.fitted(range));
  }

  /** Shows a range with some room around it. */
  frame(range: Range): void {
    const margin = Math.max((range.to - range.from) / 4, 500);
    this.show({ from: range.from - margin, to: range.to + margin });
  }

  bringIntoView(time: number): void {
    const { from, to } = this.view.get();
    if (time < from || time >= to) this.show({ from: time - (to - from) / 2, to: time + (to - from) / 2 });
  }

  /** The time at `x` stays where it is. */
  zoom(factor: number, x: number): void {
    const { from, to } = this.view.get();
    const span = Math.min(Math.max((to - from) * factor, MIN_SPAN), this.whole.to);
    const start = this.timeAt(x) - (x / this.size.get().width) * span;
    this.show({ from: start, to: start + span });
  }

  pan(pixels: number): void {
    this.show({ from: this.timeAt(pixels), to: this.timeAt(pixels + this.size.get().width) });
  }

  /** What the user is looking at: the dragged range, or else what is picked. */
  focus(): Range | null {
    const [range, picked] = [this.range.get(), this.picked.get()];
    if (range || !picked) return range;
    if (picked.kind === "event") return { from: picked.event.time_ns, to: picked.event.time_ns };
    return { from: picked.span.start_ns, to: picked.span.start_ns + picked.span.duration_ns };
  }

  setMarker(marker: Marker, time: number): void {
    this.markers.set({ ...this.markers.get(), [marker]: Math.round(time) });
  }

  selectRange(range: Range): void {
    const clamp = (time: number): number => Math.min(Math.max(Math.round(time), 0), this.whole.to);
    this.range.set({ from: clamp(Math.min(range.from, range.to)), to: clamp(Math.max(range.from, range.to)) });
    if (this.tab.get() === "events")
      this.tab.set(
        this.trace.hasRuns ? "threads" : this.trace.hasSlices ? "slices" : (this.trace.counterReports[0] ?? "slices"),
      );
  }

  clearSelection(): void {
    this.picks++;
    this.profile.inspected.set(null);
    this.range.set(null);
    this.picked.set(null);
    this.tracks.limited.set([]);
  }

  /** With a step, it is what starts next after or before the range's start. */
  async spanAt(row: string, range: Range, step = ""): Promise<PickedSpan | null> {
    if (isLoadRow(row)) return null;
    const table = await getJson<Table>("details", { ...addressOf(row), ...covering(range), step });
    const [span] = records<Span>(table);
    return span ? { kind: "span", row, span, table } : null;
  }

  /** What names the event list. */
  listParameters(): Parameters {
    return { ...filterParameters(this.eventFilter.get()), sort: this.eventSort.get() };
  }

  locate(where: Parameters): Promise<Place | null> {
    return getJson("locate", { ...this.listParameters(), ...where });
  }

  /** Picks what a row shows in a range, and takes the event list there. */
  async pickSpan(row: string, range: Range, nearby: Range = range, step = ""): Promise<PickedSpan | null> {
    const pick = ++this.picks;
    const found = await this.spanAt(row, range, step);
    if (step && !found) return null;
    const slice = addressOf(row).track ? null : (found?.span.slice ?? null);
    const picked = slice === null ? found : await loadSlice(slice);
    if (pick !== this.picks) return null;
    this.range.set(null);
    this.picked.set(picked);
    this.tracks.current.set(this.tracks.find(row)?.id ?? "");
    const id = row.startsWith("l") && slice !== null ? (picked?.span.event ?? null) : null;
    const place = await this.locate(id === null ? { row, ...covering(nearby) } : { id });
    if (pick === this.picks) this.listPlace.set(place);
    return picked;
  }

  /** Picks a slice, and takes the timeline there unless it can be seen as it is. */
  async pickSlice(id: number): Promise<void> {
    const pick = ++this.picks;
    const picked = await loadSlice(id);
    if (pick !== this.picks) return;
    const [from, to] = [picked.span.start_ns, picked.span.start_ns + picked.span.duration_ns];
    const [left, right] = [this.xOf(from), this.xOf(to)];
    const margin = Math.max(2 * (to - from), MIN_SLICE_MARGIN);
    if (left < 0 || right > this.size.get().width || right - left < MIN_SLICE_PIXELS)
      this.show({ from: from - margin, to: to + margin });
    this.picked.set(picked);
    this.tracks.reveal(picked.row);
  }

  /** Picks an event of the list, and takes the timeline there. */
  async pickEvent(place: Place): Promise<void> {
    const pick = ++this.picks;
    this.listPlace.set(place);
    this.bringIntoView(place.time);
    const picked = await loadEvent(place.id);
    if (pick === this.picks) this.picked.set(picked);
  }
}
