// Where the row of a table leads.
import type { Cells } from "./Grid";
import { NO_ROW, type Track } from "./outline";
import type { Session } from "./session";

async function trackOf({ tracks }: Session, { counter, name, cpu, utid, pid }: Cells): Promise<Track | undefined> {
  const [outline, title] = [tracks.outline.get(), counter ?? name];
  const thread = typeof utid === "number" ? tracks.find(`t${utid}`) : undefined;
  const number = typeof pid === "number" && !counter ? pid : "";
  const group = thread || typeof title !== "string" ? undefined : await outline.named(title, NO_ROW, number);
  return thread ?? (group && ((await outline.named(`CPU ${cpu}`, group.index)) ?? group)) ?? tracks.find(`c${cpu}`);
}

/** To its function, its slice, or its track and its worst case. */
export async function follow(session: Session, cells: Cells): Promise<void> {
  const [id, slice] = [cells.function_id, cells.worst_slice_id ?? cells.slice_id];
  if (typeof id === "number") return session.profile.inspected.set({ id, name: String(cells.function ?? cells.name) });
  if (typeof slice === "number") return session.pickSlice(slice);
  const [track, from] = [await trackOf(session, cells), cells.worst_at_ns ?? cells.start_ns];
  if (track) session.tracks.reveal(track.id);
  if (typeof from !== "number") return;
  session.frame({ from, to: from + Number(cells.max_ns ?? cells.duration_ns ?? 0) });
  if (track?.key) session.picked.set(await session.spanAt(track.key, { from, to: from + 1 }));
}

/** A row of a query has times on the trace's clock, and those too large for a double as text. */
export function followQueryRow(session: Session, { ts, dur, utid, cpu }: Cells): void {
  if (typeof ts !== "number" && !/^-?\d+$/.test(String(ts))) return;
  const from = Number(BigInt(typeof ts === "number" ? Math.round(ts) : String(ts)) - session.trace.start);
  const to = dur === -1 ? session.trace.duration : from + Math.max(Math.round(Number(dur)) || 0, 0);
  session.tracks.reveal(utid ? `t${utid}` : `c${cpu}`);
  if (to > from) session.range.set({ from, to });
  else session.setMarker("A", from);
  session.frame({ from, to });
}
