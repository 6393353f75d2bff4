// The raw events. Only the rows in view exist; a page cannot be as tall as millions of rows, so the scroll
// bar stands for the list in proportion.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { getJson, inBackground, oneAtATime, records, Refusal, showFailure, type Parameters, type Table } from "./api";
import { EventTools } from "./EventTools";
import { cssColour, formatTime, px } from "./format";
import { ROW_HEIGHT } from "./Grid";
import { scrollingOf } from "./scrolling";
import type { RawEvent, Session } from "./session";
import { ariaSort, SortButton } from "./SortButton";
import { useValue, Value, watchAll } from "./value";

const MARGIN_ROWS = 40;
/** The columns after the event's number. The server sorts by these names. */
const COLUMNS = ["time", "cpu", "task", "tid", "flags", "event", "info"];
const RIGHT_COLUMNS = ["time", "cpu", "tid"];

interface Page {
  /** Of the list that it is part of. */
  parameters: Parameters;
  count: number;
  first: number;
  events: RawEvent[];
  colours: Table["colours"];
  note: string | null;
}

class List {
  /** The position at the top; it may have a fraction. */
  readonly top = new Value(0);
  readonly rowsInView = new Value(1);
  readonly page = new Value<Page | null>(null);

  constructor(private readonly session: Session) {}

  lastTop(): number {
    return Math.max((this.page.get()?.count ?? 0) - this.rowsInView.get(), 0);
  }

  scrollTo(position: number): void {
    this.top.set(Math.min(Math.max(position, 0), this.lastTop()));
  }

  /** Scrolls by a step if that is enough, and otherwise to the middle. */
  reveal(position: number): void {
    const [top, rows] = [Math.floor(this.top.get()), this.rowsInView.get()];
    if (position === top - 1) this.scrollTo(position);
    else if (position === top + rows) this.scrollTo(top + 1);
    else if (position < top || position > top + rows) this.scrollTo(position - Math.floor(rows / 2));
  }

  private async fetch(parameters: Parameters, first: number, count: number): Promise<Page> {
    const reply = await getJson<{ count: number; page: Table }>("events", { ...parameters, first, count });
    const { colours, note } = reply.page;
    return { parameters, first, count: reply.count, events: records(reply.page), colours, note };
  }

  /** It follows the current event. Without one, it stays at the same moment, or starts a new order at its top. */
  private async rearrange(parameters: Parameters, old: Page): Promise<void> {
    const current = this.session.listPlace.get();
    const atTop = old.events[Math.floor(this.top.get()) - old.first];
    const id = current?.id ?? (parameters.sort === old.parameters.sort ? atTop?.id : undefined);
    const place = id === undefined ? null : await this.session.locate({ id });
    const first = Math.max((place?.position ?? 0) - MARGIN_ROWS, 0);
    this.page.set(await this.fetch(parameters, first, this.rowsInView.get() + 2 * MARGIN_ROWS));
    this.scrollTo(place?.position ?? 0);
    this.session.listPlace.set(place?.id === current?.id ? place : null);
  }

  private async load(): Promise<void> {
    const [parameters, page] = [this.session.listParameters(), this.page.get()];
    if (page && JSON.stringify(page.parameters) !== JSON.stringify(parameters)) return this.rearrange(parameters, page);
    const [top, rows] = [Math.floor(this.top.get()), this.rowsInView.get() + 1];
    if (page && top >= page.first && Math.min(top + rows, page.count) <= page.first + page.events.length) return;
    this.page.set(await this.fetch(parameters, Math.max(top - MARGIN_ROWS, 0), rows + 2 * MARGIN_ROWS));
  }

  /** A list that cannot be sorted goes back to the order of time. */
  readonly refresh = oneAtATime(async () => {
    try {
      await this.load();
    } catch (error) {
      if (!(error instanceof Refusal && this.session.eventSort.get())) throw error;
      this.session.eventSort.set("");
      showFailure(error);
    }
  });

  async step(rows: number): Promise<void> {
    const page = this.page.get();
    if (!page?.count) return;
    const from = this.session.listPlace.get()?.position ?? Math.floor(this.top.get()) - 1;
    const position = Math.min(Math.max(from + rows, 0), page.count - 1);
    const event = page.events[position - page.first] ?? (await this.fetch(page.parameters, position, 1)).events[0];
    if (event) await this.session.pickEvent({ position, id: event.id, time: event.time_ns });
  }
}

interface RowProps {
  session: Session;
  event: RawEvent;
  colour: number;
  position: number;
  isCurrent: boolean;
}

function EventRow({ session, event, colour, position, isCurrent }: RowProps): JSX.Element {
  return (
    <div
      class="event"
      role="row"
      aria-selected={isCurrent}
      onClick={() => inBackground(session.pickEvent({ position, id: event.id, time: event.time_ns }))}
    >
      <span class="right faint">{event.id}</span>
      <span class="right">{formatTime(session.trace.shownStart, event.time_ns)}</span>
      <span class="right">{event.cpu}</span>
      <span>
        <i class="swatch" style={{ background: cssColour(colour) }} />
        {event.thread}
      </span>
      <span class="right">{event.tid}</span>
      <span class="faint">{event.flags}</span>
      <span>{event.buffer ? `${event.buffer}: ${event.event}` : event.event}</span>
      <span>{event.info}</span>
    </div>
  );
}

function Headings({ session }: { session: Session }): JSX.Element {
  const name = useValue(session.eventSort);
  const sort = (COLUMNS.indexOf(name.replace("-", "")) + 1) * (name.startsWith("-") ? -1 : 1);
  const onSort = (next: number): void =>
    session.eventSort.set((next < 0 ? "-" : "") + (COLUMNS[Math.abs(next) - 1] ?? ""));
  return (
    <div class="event head" role="row">
      <span class="right">#</span>
      {COLUMNS.map((column, i) => (
        <span
          key={column}
          role="columnheader"
          class={RIGHT_COLUMNS.includes(column) ? "right" : ""}
          aria-sort={ariaSort(sort, i + 1)}
        >
          <SortButton sort={sort} onSort={onSort} place={i + 1} descends={column === "time"}>
            {column}
          </SortButton>
        </span>
      ))}
    </div>
  );
}

function ScrollBar({ list, count }: { list: List; count: number }): JSX.Element {
  const bar = useRef<HTMLDivElement>(null);
  const placed = useRef(0);
  const top = useValue(list.top);
  const travel = (element: HTMLElement): number => element.scrollHeight - element.clientHeight;
  useLayoutEffect(() => {
    if (!bar.current) return;
    bar.current.scrollTop = (top / (list.lastTop() || 1)) * travel(bar.current);
    placed.current = bar.current.scrollTop;
  });
  return (
    <div
      class="scroll-bar"
      ref={bar}
      tabIndex={-1}
      onScroll={({ currentTarget: element }) => {
        if (element.scrollTop !== placed.current) list.scrollTo((element.scrollTop / travel(element)) * list.lastTop());
      }}
    >
      <div style={{ height: px(scrollingOf(count * ROW_HEIGHT, 0).height) }} />
    </div>
  );
}

export function EventList({ session, isShown }: { session: Session; isShown: boolean }): JSX.Element {
  const list = useMemo(() => new List(session), []);
  const body = useRef<HTMLDivElement>(null);
  const page = useValue(list.page);
  const top = Math.floor(useValue(list.top));
  const rows = useValue(list.rowsInView);
  const current = useValue(session.listPlace);
  const sort = useValue(session.eventSort);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (body.current?.clientHeight)
        list.rowsInView.set(Math.max(Math.floor(body.current.clientHeight / ROW_HEIGHT), 1));
    });
    if (body.current) observer.observe(body.current);
  }, []);
  useLayoutEffect(() => {
    if (!isShown) return;
    list.refresh();
    return watchAll([list.top, list.rowsInView, session.eventFilter, session.eventSort], list.refresh);
  }, [isShown]);
  useLayoutEffect(() => {
    if (current) list.reveal(current.position);
  }, [current, isShown, rows, page === null]);

  function onKeyDown(event: KeyboardEvent): void {
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: rows,
      PageUp: -rows,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    inBackground(list.step(step));
  }

  // While the rows in view are on their way, the nearest that are here stand in.
  const first = page ? Math.max(Math.min(top, page.first + page.events.length - rows), page.first) : 0;
  const timeWidth = `${formatTime(session.trace.shownStart, session.trace.duration).length + 2}ch`;
  return (
    <div class="event-list" hidden={!isShown} style={{ "--time-width": timeWidth }}>
      {(isShown || page) && <EventTools session={session} count={page?.parameters.sort === sort ? page.count : null} />}
      <Headings session={session} />
      <div class="event-body" ref={body}>
        <div
          class="event-rows"
          role="grid"
          aria-label="Events"
          tabIndex={0}
          onKeyDown={onKeyDown}
          onWheel={(event) => list.scrollTo(list.top.get() + event.deltaY / (event.deltaMode ? 1 : ROW_HEIGHT))}
        >
          {page?.events.slice(first - page.first, first - page.first + rows + 1).map((event, i) => (
            <EventRow
              key={event.id}
              session={session}
              event={event}
              colour={page.colours[event.utid] ?? 0}
              position={first + i}
              isCurrent={event.id === current?.id}
            />
          ))}
          {page?.count === 0 && <p class="empty">No event passes the filters{page.note ? `: ${page.note}` : ""}.</p>}
        </div>
        <ScrollBar list={list} count={page?.count ?? 0} />
      </div>
    </div>
  );
}
