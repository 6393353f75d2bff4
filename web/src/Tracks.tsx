// The scrolling part of the timeline: names on the left, and one canvas for the rows that are in view.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { inBackground, oneAtATime } from "./api";
import { useCanvas } from "./canvas";
import { followDrag, type Drag } from "./drag";
import { Labels, OVERSCAN } from "./Labels";
import type { Row } from "./layout";
import { bandAt, fetchLoadGraphs } from "./loadGraphs";
import { paintTracks } from "./paint";
import { fetchPicture, type Picture } from "./pixels";
import { isLoadRow } from "./profile";
import { selectingDrag } from "./Ruler";
import type { PickedSpan, Session } from "./session";
import { fetchStack, isStackRow } from "./stacks";
import { theme } from "./theme";
import { Tooltip } from "./Tooltip";
import { useValue, Value, watchAll } from "./value";

const ZOOM_PER_WHEEL_PIXEL = 0.0025;
const WHEEL_LINE = 32;
const NEARBY_PIXELS = 3;

function rowsNearView(session: Session, margin = OVERSCAN): Row[] {
  const layout = session.tracks.layout.get();
  return [...layout.fixedRows(), ...layout.rowsBetween(-margin, session.size.get().height + margin)];
}

/** They are fetched a screen ahead, so that scrolling seldom shows a row without its name. */
function useCaptions(session: Session): void {
  const { tracks, size } = session;
  useLayoutEffect(() => {
    const refresh = oneAtATime(() => tracks.loadCaptions(rowsNearView(session, size.get().height)));
    return watchAll([size, tracks.scrollTop, tracks.layout], refresh);
  }, []);
}

/** Runs `load` on the rows near the view whose keys pass `wants`, at most once a frame, when they or `values` change. */
function useRowsInView(
  session: Session,
  wants: (key: string) => boolean,
  values: Pick<Value<unknown>, "watch">[],
  load: (rows: Row[]) => Promise<void>,
): void {
  useLayoutEffect(() => {
    const refresh = oneAtATime(async () => {
      if (!session.size.get().width) return;
      await load(rowsNearView(session).filter(({ key }) => key && wants(key)));
      await new Promise(requestAnimationFrame);
    });
    return watchAll([session.view, session.tracks.scrollTop, session.size, session.tracks.layout, ...values], refresh);
  }, []);
}

function keysOf(rows: Row[]): string[] {
  return rows.map(({ key }) => key ?? "");
}

function useGraphs(session: Session): void {
  const { event, levels, threshold } = session.profile;
  useRowsInView(session, isLoadRow, [event, levels, threshold], async (rows) => {
    if (rows.length) session.loadGraphs.set(await fetchLoadGraphs(session, keysOf(rows)));
  });
  useRowsInView(session, isStackRow, [], async (rows) => {
    const stacks = await Promise.all(keysOf(rows).map(async (key) => [key, await fetchStack(session, key)] as const));
    if (stacks.length) session.stacks.set(new Map(stacks));
  });
}

/** A click on a band drills down into its item. */
function drillAt(session: Session, row: Row, event: MouseEvent): void {
  const [graphs, { profile }] = [session.loadGraphs.get(), session];
  const band = graphs && bandAt(graphs, row, session.timeAt(event.offsetX), event.offsetY)?.band;
  if (typeof band?.item !== "number") return;
  if (profile.graphedBy() === "function") profile.inspected.set({ id: band.item, name: band.name });
  else profile.drill(profile.levels.get().length - 1, band.item);
}

function usePicture(session: Session): Value<Picture | null> {
  const picture = useMemo(() => new Value<Picture | null>(null), []);
  useRowsInView(
    session,
    (key) => !isLoadRow(key) && !isStackRow(key),
    [theme],
    async (rows) => picture.set(await fetchPicture(session, rows)),
  );
  return picture;
}

function onWheel(session: Session, event: WheelEvent): void {
  event.preventDefault();
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
  const [dx, dy] = [event.deltaX * scale, event.deltaY * scale];
  if (event.shiftKey) session.tracks.scrollBy(dx + dy);
  else if (Math.abs(dx) > Math.abs(dy)) session.pan(dx);
  else session.zoom(Math.exp(dy * ZOOM_PER_WHEEL_PIXEL), event.offsetX);
}

async function pickAt(session: Session, event: MouseEvent): Promise<PickedSpan | null> {
  const row = session.rowAt(event.offsetY);
  const x = event.offsetX + 0.5;
  if (!row?.key) session.clearSelection();
  else if (isLoadRow(row.key)) drillAt(session, row, event);
  else return session.pickSpan(row.key, session.around(x, 0.5), session.around(x, NEARBY_PIXELS));
  return null;
}

/** Selects a range, and limits it to the tracks that the drag passes. */
function boxDrag(session: Session, down: PointerEvent): Drag {
  const { tracks } = session;
  const range = selectingDrag(session, down.offsetX);
  let y = down.offsetY;
  return {
    move(x, dx, dy) {
      range.move(x, dx, dy);
      y += dy;
      const [top, bottom, layout] = [Math.min(down.offsetY, y), Math.max(down.offsetY, y), tracks.layout.get()];
      const rows = [
        ...layout.fixedRows().filter((row) => row.top <= bottom && row.top + row.height > top),
        ...(bottom < layout.pinnedHeight ? [] : layout.rowsBetween(Math.max(top, layout.pinnedHeight), bottom)),
      ];
      const passed = rows
        .map(({ track }) => track)
        .filter((track) => !track.isAdded && (track.key ?? tracks.isFolded(track)));
      tracks.limited.set([...new Set(passed.map(({ id }) => id))]);
    },
  };
}

function onPointerDown(session: Session, down: PointerEvent): void {
  if (down.button === 2) return;
  const selects = down.button === 0 && down.shiftKey !== session.dragSelects.get();
  const pan = (_x: number, dx: number, dy: number): void => {
    session.pan(-dx);
    session.tracks.scrollBy(-dy);
  };
  followDrag(down, {
    ...(down.ctrlKey || down.metaKey
      ? boxDrag(session, down)
      : selects
        ? selectingDrag(session, down.offsetX)
        : { move: pan }),
    click: () => inBackground(pickAt(session, down)),
  });
}

async function zoomToSpan(session: Session, event: MouseEvent): Promise<void> {
  const span = (await pickAt(session, event))?.span;
  if (span) session.frame({ from: span.start_ns, to: span.start_ns + span.duration_ns });
}

export function Tracks({ session }: { session: Session }): JSX.Element {
  useCaptions(session);
  const picture = usePicture(session);
  useGraphs(session);
  const selects = useValue(session.dragSelects);
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useCanvas(
    (context) => {
      const shown = picture.get();
      if (!shown) return;
      paintTracks(context, session, shown);
      // The times that the picture is of, for tests and benchmarks to wait on.
      context.canvas.dataset.drawn = `${shown.from} ${shown.to}`;
    },
    [
      picture,
      session.view,
      session.tracks.scrollTop,
      session.size,
      session.tracks.layout,
      session.tracks.captioned,
      session.loadGraphs,
      session.stacks,
      session.stackChoices,
      session.picked,
      session.range,
      session.markers,
      session.notes,
      session.criticalPath,
      session.pointer,
    ],
  );

  const ratio = (): number => session.tracks.layout.get().scrolling(session.size.get().height).ratio;
  const isElsewhere = (element: HTMLElement): boolean =>
    Math.abs(element.scrollTop - session.tracks.scrollTop.get() * ratio()) >= 1;

  useLayoutEffect(() => {
    const [element, surface] = [scroller.current, canvas.current];
    if (!element || !surface) return;
    const measure = (): void => {
      const [size, { clientWidth: width, clientHeight: height }] = [session.size.get(), surface];
      if (width !== size.width || height !== size.height) session.size.set({ width, height });
    };
    // At once too, so that the first pixels are asked for a frame sooner.
    measure();
    new ResizeObserver(measure).observe(surface);
    // After the names have been laid out again, since they decide how far it can scroll.
    const follow = (): void => {
      requestAnimationFrame(() => {
        if (isElsewhere(element)) element.scrollTop = session.tracks.scrollTop.get() * ratio();
      });
    };
    follow();
    return watchAll([session.tracks.scrollTop, session.tracks.layout], follow);
  }, []);

  return (
    <div class="tracks">
      <div
        class="scroller"
        tabIndex={0}
        aria-label="Names of tracks"
        ref={scroller}
        onScroll={({ currentTarget: element }) =>
          isElsewhere(element) && session.tracks.scrollTop.set(element.scrollTop / ratio())
        }
      >
        <Labels session={session} />
      </div>
      <div class="surface">
        <canvas
          ref={canvas}
          aria-label="Tracks"
          class={selects ? "selecting" : ""}
          onWheel={(event) => onWheel(session, event)}
          onPointerDown={(event) => onPointerDown(session, event)}
          onDblClick={(event) => inBackground(zoomToSpan(session, event))}
          onPointerMove={(event) => session.pointer.set(event.buttons ? null : { x: event.offsetX, y: event.offsetY })}
          onPointerLeave={() => session.pointer.set(null)}
        />
        <Tooltip session={session} />
      </div>
    </div>
  );
}
