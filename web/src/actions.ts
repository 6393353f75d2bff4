// What commands and buttons do that takes more than a line.
import { covering, type Range } from "./api";
import { focusOn } from "./focus";
import type { Track } from "./outline";
import { isLoadRow } from "./profile";
import type { Marker, Session } from "./session";

const SNAP_PIXELS = 4;

/** The pointer's time, or else the start of the selection, or the middle of the view. */
function timeInQuestion(session: Session): number {
  const [pointer, { from, to }] = [session.pointer.get(), session.view.get()];
  return Math.round(pointer ? session.timeAt(pointer.x) : (session.focus()?.from ?? (from + to) / 2));
}

/** It goes on an event, if one is close to the pointer. */
export async function placeMarker(session: Session, marker: Marker): Promise<void> {
  const pointer = session.pointer.get();
  session.setMarker(marker, timeInQuestion(session));
  const row = pointer && session.rowAt(pointer.y)?.key;
  if (!row || isLoadRow(row)) return;
  const nearby = session.around(pointer.x, SNAP_PIXELS);
  const place = await session.locate({ row, ...covering(nearby) });
  if (place && place.time >= nearby.from && place.time <= nearby.to) session.setMarker(marker, place.time);
}

export function betweenMarkers(session: Session): Range | null {
  const { A, B } = session.markers.get();
  return A === undefined || B === undefined ? null : { from: Math.min(A, B), to: Math.max(A, B) };
}

export function frameSelection(session: Session): void {
  const focus = session.focus() ?? betweenMarkers(session);
  if (focus) session.frame(focus);
}

export function clearSomething(session: Session): void {
  const isSelected = session.focus() ?? session.profile.inspected.get() ?? session.tracks.limited.get()[0];
  if (isSelected) session.clearSelection();
  else session.markers.set({});
}

export function addNote(session: Session): void {
  const time = timeInQuestion(session);
  const note = { ...(session.focus() ?? { from: time, to: time }), text: "" };
  const notes = [...session.notes.get(), note].sort((a, b) => a.from - b.from);
  session.notes.set(notes);
  session.tab.set("notes");
  focusOn(`[data-note="${notes.indexOf(note)}"]`);
}

export function searchTrace(session: Session): void {
  if (session.trace.eventTypes.length) session.tab.set("events");
  focusOn(session.trace.eventTypes.length ? "#event-search" : "#slice-search");
}

/** From what is picked on the track, or else from the edge of the view. */
export async function pickBeside(session: Session, track: Track, step: "1" | "-1"): Promise<void> {
  const [picked, view] = [session.picked.get(), session.view.get()];
  const own = picked?.kind === "span" && session.tracks.find(picked.row)?.id === track.id ? picked : null;
  const from = own?.span.start_ns ?? (step === "1" ? view.from - 1 : view.to);
  const row = own?.row ?? track.key;
  const next = row ? await session.pickSpan(row, { from, to: from }, undefined, step) : null;
  if (next) session.bringIntoView(next.span.start_ns);
}

export function moveTrack({ tracks }: Session, track: Track, by: number): void {
  tracks.move(track, by);
  tracks.reveal(track.id);
}
