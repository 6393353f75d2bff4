// Under the timeline: the event list and the reports, and the details beside them.
import type { JSX } from "preact";
import { followDrag } from "./drag";
import { Details } from "./Details";
import { DiffView } from "./DiffView";
import { DrillDown } from "./DrillDown";
import { EventList } from "./EventList";
import { FlameView } from "./FlameView";
import { moveFocus } from "./focus";
import { formatDuration, px } from "./format";
import { Notes } from "./Notes";
import { ProfileTools } from "./ProfileTools";
import { AddedTrackView, ReportView, SummaryView } from "./ReportView";
import type { Session } from "./session";
import { SqlView } from "./SqlView";
import { SAMPLE_REPORTS, SAMPLE_TABS, SLICE_FLAME, tabsOf, titleOf } from "./tabs";
import { useValue } from "./value";
import { WhyView } from "./WhyView";

const MIN_HEIGHT = 36;
const MIN_TIMELINE_HEIGHT = 180;

const KEY_STEP = 40;

function Scope({ session }: { session: Session }): JSX.Element {
  const [range, { length }] = [useValue(session.range), useValue(session.tracks.limited)];
  return (
    <span class="scope faint">
      {range && `for the selected ${formatDuration(range.to - range.from)}`}
      {length > 0 && (
        <button class="link" title="Count all tracks again" onClick={() => session.tracks.limited.set([])}>
          on {length} {length === 1 ? "track" : "tracks"} ×
        </button>
      )}
    </span>
  );
}

export function Panel({ session }: { session: Session }): JSX.Element {
  const { trace } = session;
  const outline = useValue(session.tracks.outline);
  const added = outline.addedRoots
    .map((index) => outline.track(index))
    .filter(({ key }) => key?.startsWith("l"))
    .reverse();
  const wanted = useValue(session.tab);
  const tabs = [...tabsOf(trace), ...added.map(({ id }) => id)];
  const reports = [...trace.reports, ...trace.counterReports, ...SAMPLE_REPORTS];
  const tab = tabs.includes(wanted) || reports.includes(wanted) ? wanted : "summary";
  const track = added.find(({ id }) => id === tab);
  const isOfSamples = trace.isComparison || (trace.profiles.length && (!trace.hasSlices || trace.eventTypes.length));
  const height = session.store.keep(
    "panel",
    Math.round(isOfSamples ? innerHeight * 0.42 : Math.min(innerHeight * 0.36, 340)),
  );
  const fitted = (pixels: number): number => Math.max(Math.min(pixels, innerHeight - MIN_TIMELINE_HEIGHT), MIN_HEIGHT);
  const resize = (_x: number, _dx: number, dy: number): void => height.set(fitted(height.get() - dy));
  const style = { height: px(fitted(useValue(height))) };
  function onSplitterKey(event: KeyboardEvent): void {
    const dy = { ArrowUp: -KEY_STEP, ArrowDown: KEY_STEP }[event.key];
    if (!dy) return;
    event.preventDefault();
    resize(0, 0, dy);
  }
  return (
    <div class="panel" style={session.hasTimeline ? style : { flex: 1, minHeight: 0 }}>
      <div
        class="splitter"
        role="separator"
        aria-label="Height of the panel"
        tabIndex={0}
        onKeyDown={onSplitterKey}
        onPointerDown={(down) => followDrag(down, { move: resize })}
      />
      <nav>
        <div role="tablist" onKeyDown={(event) => moveFocus(event, "button", ["ArrowLeft", "ArrowRight"])}>
          {tabs.map((name) => (
            <button
              key={name}
              role="tab"
              aria-selected={name === tab}
              tabIndex={name === tab ? 0 : -1}
              onFocus={() => session.tab.set(name)}
              onClick={() => session.tab.set(name)}
            >
              {name.startsWith("@") ? name.slice(1) : titleOf(name)}
            </button>
          ))}
        </div>
        {!["events", "SQL", "notes", "diff"].includes(tab) && <Scope session={session} />}
        {SAMPLE_TABS.includes(tab) && <ProfileTools session={session} />}
      </nav>
      <div class="tabbed">
        <SqlView session={session} isShown={tab === "SQL"} />
        <EventList session={session} isShown={tab === "events"} />
        {tab === "summary" && <SummaryView session={session} />}
        {tab === "load" && <DrillDown session={session} />}
        {(tab === "flame" || tab === SLICE_FLAME) && (
          <FlameView key={tab} session={session} of={tab === SLICE_FLAME ? "slices" : "samples"} />
        )}
        {tab === "why" && <WhyView session={session} />}
        {tab === "diff" && <DiffView session={session} />}
        {tab === "notes" && <Notes session={session} />}
        {track && <AddedTrackView key={tab} session={session} track={track} />}
        {reports.includes(tab) && tab !== "load" && <ReportView key={tab} session={session} kind={tab} />}
      </div>
      <Details session={session} />
    </div>
  );
}
