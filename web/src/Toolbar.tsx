import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { placeMarker } from "./actions";
import { inBackground } from "./api";
import { formatDuration, formatTime } from "./format";
import { IS_HEAT } from "./outline";
import { Segments } from "./Segments";
import type { Marker, Session } from "./session";
import { SliceSearch } from "./Slices";
import { otherTheme } from "./theme";
import { useValue } from "./value";

function Markers({ session }: { session: Session }): JSX.Element {
  const markers = useValue(session.markers);
  const button = (marker: Marker): JSX.Element => {
    const time = markers[marker];
    return (
      <button
        class={`marker marker-${marker}`}
        aria-label={`Marker ${marker}`}
        title={`Put marker ${marker} at the selection (Shift+${marker}: at the pointer)`}
        onClick={() => inBackground(placeMarker(session, marker))}
      >
        <b>{marker}</b>
        {time !== undefined && formatTime(session.trace.shownStart, time)}
      </button>
    );
  };
  return (
    <div class="group">
      {button("A")}
      {button("B")}
      {markers.A !== undefined && markers.B !== undefined && (
        <output aria-label="From A to B">
          <span class="faint">B − A </span>
          {formatDuration(markers.B - markers.A, true)}
        </output>
      )}
    </div>
  );
}

function ViewSpan({ session }: { session: Session }): JSX.Element {
  const { from, to } = useValue(session.view);
  return (
    <output class="view-span faint" aria-label="Time in view">
      {formatDuration(to - from)}
    </output>
  );
}

function TimelineTools({ session }: { session: Session }): JSX.Element {
  const { trace, tracks, dragSelects } = session;
  const [selects, showsHeat] = [useValue(dragSelects), useValue(tracks.showsHeat)];
  const outline = tracks.outline.get();
  const hasHeat = useMemo(() => outline.filter((index) => outline.is(IS_HEAT, index)).length > 0, []);
  const zoom = (factor: number): void => session.zoom(factor, session.size.get().width / 2);
  return (
    <>
      {trace.hasRuns && (
        <ul class="legend">
          <li class="woken">runnable</li>
          <li class="preempted">preempted</li>
          <li class="blocked">blocked</li>
          <li class="unknown">unknown</li>
        </ul>
      )}
      {hasHeat && (
        <Segments
          label="Counters of CPUs"
          options={[
            [true, "Heat map"],
            [false, "Graphs"],
          ]}
          chosen={showsHeat}
          choose={(chosen) => tracks.showsHeat.set(chosen)}
        />
      )}
      <Segments
        label="What dragging does"
        options={[
          [false, "Pan"],
          [true, "Select"],
        ]}
        chosen={selects}
        choose={(chosen) => dragSelects.set(chosen)}
      />
      <ViewSpan session={session} />
      <div class="group joined">
        <button aria-label="Zoom out" title="Zoom out (S)" onClick={() => zoom(2)}>
          −
        </button>
        <button aria-label="Zoom in" title="Zoom in (W)" onClick={() => zoom(0.5)}>
          +
        </button>
        <button title="Show the whole trace (0)" onClick={() => session.show(session.whole)}>
          All
        </button>
      </div>
    </>
  );
}

export function Toolbar({ session }: { session: Session }): JSX.Element {
  return (
    <header>
      <img src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} alt="weft" width={18} height={18} />
      <h1 title={session.trace.title}>{session.trace.title}</h1>
      {session.trace.hasSlices && <SliceSearch session={session} />}
      {session.hasTimeline && <Markers session={session} />}
      <span class="gap" />
      {session.hasTimeline && <TimelineTools session={session} />}
      <div class="group joined">
        <button title="Ctrl+K" onClick={() => session.dialog.set({ kind: "palette" })}>
          Commands
        </button>
        <button aria-label="Light or dark" title="Light or dark" onClick={() => session.theme.set(otherTheme())}>
          ◐
        </button>
        <button aria-label="Help" title="Keys (?)" onClick={() => session.dialog.set({ kind: "help" })}>
          ?
        </button>
      </div>
    </header>
  );
}
