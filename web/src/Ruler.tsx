import type { JSX } from "preact";
import { ticksOf } from "./axis";
import { fillBox, nearScreen, useCanvas, writeWithin, type Context } from "./canvas";
import { followDrag, type Drag } from "./drag";
import { formatDuration } from "./format";
import { paintTimeMarks } from "./paint";
import type { Marker, Session } from "./session";
import { STRAP_TEXT, theme } from "./theme";
import { useValue } from "./value";

const FLAG_WIDTH = 15;
const LOWER_LINE = 27;
const NOTE_WIDTH = 240;

export function selectingDrag(session: Session, startX: number): Drag {
  const anchor = session.timeAt(startX);
  return { move: (x) => session.selectRange({ from: anchor, to: session.timeAt(x) }) };
}

/** The distance between two times, written on a line between them. */
function paintDistance(context: Context, session: Session, first: number, second: number, colour: string): void {
  const { width } = session.size.get();
  const left = Math.max(session.xOf(Math.min(first, second)), 0);
  const right = Math.min(session.xOf(Math.max(first, second)), width);
  const text = formatDuration(Math.abs(second - first), true);
  const room = context.measureText(text).width + 10;
  if (right < left) return;
  const x =
    right - left > room + 2 * FLAG_WIDTH
      ? (left + right - room) / 2
      : right + room + 10 < width
        ? right + 10
        : left - room - 10;
  fillBox(context, colour, left, LOWER_LINE, right - left, 1);
  fillBox(context, theme.get().surface, x, LOWER_LINE - 7, room, 14);
  context.fillStyle = colour;
  context.fillText(text, x + 5, LOWER_LINE + 1);
}

/** A note's text has the room up to the next. */
function paintNotes(context: Context, session: Session, width: number): void {
  const notes = session.notes.get();
  notes.forEach(({ from, to, text }, i) => {
    const [left, right, next] = [from, to, notes[i + 1]?.from ?? Infinity].map((time) =>
      nearScreen(session.xOf(time)),
    ) as [number, number, number];
    const x = right > 0 ? Math.max(left, 0) : left;
    const room = Math.max(Math.min(context.measureText(text).width + 8, next - x - 1, width - x, NOTE_WIDTH), 8);
    fillBox(context, theme.get().note, left, LOWER_LINE + 6, right - left, 2);
    fillBox(context, theme.get().note, x, LOWER_LINE - 7, room, 15);
    context.fillStyle = STRAP_TEXT;
    writeWithin(context, text, x + 4, LOWER_LINE + 1, room - 7);
  });
}

function paintRuler(context: Context, session: Session, width: number, height: number): void {
  const colours = theme.get();
  for (const tick of ticksOf(session.trace.shownStart, session.view.get(), width)) {
    const x = Math.floor(session.xOf(tick.time));
    fillBox(context, colours.line, x, 3, 1, height);
    context.fillStyle = colours.faint;
    if (x >= 0 && x + 5 + context.measureText(tick.text).width < width) context.fillText(tick.text, x + 5, 11);
  }
  paintTimeMarks(context, session, height);
  paintNotes(context, session, width);
  const range = session.range.get();
  const { A, B } = session.markers.get();
  if (A !== undefined && B !== undefined) paintDistance(context, session, A, B, colours.text);
  if (range) paintDistance(context, session, range.from, range.to, colours.accent);
  for (const [name, time, colour] of [
    ["A", A, colours["marker-a"]],
    ["B", B, colours["marker-b"]],
  ] as const) {
    if (time === undefined) continue;
    const x = Math.floor(nearScreen(session.xOf(time))) - (FLAG_WIDTH - 1) / 2;
    fillBox(context, colour, x, LOWER_LINE - 7, FLAG_WIDTH, 15);
    context.fillStyle = colours.surface;
    context.fillText(name, x + 4, LOWER_LINE + 1);
  }
}

export function Ruler({ session }: { session: Session }): JSX.Element {
  const search = useValue(session.tracks.search);
  const hidden = useValue(session.tracks.hidden);
  const canvas = useCanvas(
    (context, width, height) => paintRuler(context, session, width, height),
    [session.view, session.size, session.range, session.markers, session.notes, session.pointer],
  );

  function onPointerDown(down: PointerEvent): void {
    const grabbed = (["B", "A"] as Marker[]).find((marker) => {
      const time = session.markers.get()[marker];
      return time !== undefined && Math.abs(session.xOf(time) - down.offsetX) <= FLAG_WIDTH / 2;
    });
    followDrag(
      down,
      grabbed
        ? { move: (x) => session.setMarker(grabbed, session.timeAt(x)) }
        : { ...selectingDrag(session, down.offsetX), click: () => session.range.set(null) },
    );
  }

  return (
    <div class="strip ruler">
      <div class="strip-label">
        <input
          id="track-search"
          type="search"
          placeholder="Find a track"
          aria-label="Find a track"
          value={search}
          onInput={(event) => session.tracks.search.set(event.currentTarget.value)}
        />
        {hidden.length > 0 && (
          <button class="link" title="Show them again" onClick={() => session.tracks.hidden.set([])}>
            {hidden.length} hidden
          </button>
        )}
      </div>
      <canvas ref={canvas} aria-label="Time" onPointerDown={onPointerDown} />
    </div>
  );
}
