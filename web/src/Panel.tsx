// Under the timeline: the event list and the reports, and the details beside them.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { followDrag } from "./canvas";
import { Details } from "./Details";
import { EventList } from "./EventList";
import { formatDuration } from "./format";
import { ReportView } from "./ReportView";
import type { Session } from "./session";
import { SqlView } from "./SqlView";
import { useValue } from "./value";

const MIN_HEIGHT = 36;
const MIN_TIMELINE_HEIGHT = 180;

function titleOf(tab: string): string {
  return tab === "cpus" ? "CPUs" : tab.charAt(0).toUpperCase() + tab.slice(1);
}

function Scope({ session }: { session: Session }): JSX.Element {
  const range = useValue(session.range);
  return (
    <span class="scope faint">
      {range ? `for the selected ${formatDuration(range.to - range.from)}` : "for the whole trace"}
    </span>
  );
}

export function Panel({ session }: { session: Session }): JSX.Element {
  const tab = useValue(session.tab);
  const [height, setHeight] = useState(Math.round(Math.min(innerHeight * 0.33, 340)));
  const resize = (_x: number, _dx: number, dy: number): void =>
    setHeight((old) => Math.max(Math.min(old - dy, innerHeight - MIN_TIMELINE_HEIGHT), MIN_HEIGHT));
  return (
    <div class="panel" style={{ height }}>
      <div class="splitter" role="separator" onPointerDown={(down) => followDrag(down, { move: resize })} />
      <div class="tabbed">
        <nav role="tablist">
          {["events", ...session.trace.reports, "SQL"].map((name) => (
            <button key={name} role="tab" aria-selected={name === tab} onClick={() => session.tab.set(name)}>
              {titleOf(name)}
            </button>
          ))}
          {session.trace.reports.includes(tab) && <Scope session={session} />}
        </nav>
        <SqlView session={session} isShown={tab === "SQL"} />
        <EventList session={session} isShown={tab === "events"} />
        {session.trace.reports.includes(tab) && <ReportView key={tab} session={session} kind={tab} />}
      </div>
      <Details session={session} />
    </div>
  );
}
