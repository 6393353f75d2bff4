import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { oneAtATime } from "./api";
import { SpanFacts } from "./Details";
import { formatDuration, formatTime, px } from "./format";
import { bandAt } from "./loadGraphs";
import type { PickedSpan, Session } from "./session";
import { useValue, watchAll } from "./value";

const BRIEF = new Set([
  "state",
  "duration_ns",
  "cpu",
  "tid",
  "value",
  "per_second",
  "values",
  "minimum_here",
  "maximum_here",
  "woken_by",
  "lost_events",
]);
const ROOM = { width: 300, height: 170 };

export function Tooltip({ session }: { session: Session }): JSX.Element | null {
  const pointer = useValue(session.pointer);
  const graphs = useValue(session.loadGraphs);
  const [hovered, setHovered] = useState<PickedSpan | null>(null);

  useEffect(() => {
    const look = oneAtATime(async () => {
      const at = session.pointer.get();
      const row = at && session.rowAt(at.y)?.key;
      setHovered(row ? await session.spanAt(row, session.around(at.x + 0.5, 0.5)) : null);
    });
    return watchAll([session.pointer, session.view, session.tracks.scrollTop], look);
  }, []);

  if (!pointer) return null;
  const row = session.rowAt(pointer.y);
  const load = graphs && row && bandAt(graphs, row, session.timeAt(pointer.x), pointer.y);
  if (!hovered && !load) return null;
  const { width, height } = session.size.get();
  const shiftX = pointer.x + ROOM.width > width ? "calc(-100% - 14px)" : "14px";
  const shiftY = pointer.y + ROOM.height > height ? "calc(-100% - 14px)" : "16px";
  return (
    <div
      class="tooltip"
      role="tooltip"
      style={{ left: px(pointer.x), top: px(pointer.y), transform: `translate(${shiftX}, ${shiftY})` }}
    >
      <h3>{load?.band.name ?? hovered?.span.title}</h3>
      {load ? (
        <div>
          {(100 * load.share).toFixed(1)}% of these {formatDuration(graphs.width)}
        </div>
      ) : (
        hovered && <SpanFacts session={session} picked={hovered} names={BRIEF} />
      )}
      <div class="faint">at {formatTime(session.trace.shownStart, session.timeAt(pointer.x))}</div>
    </div>
  );
}
