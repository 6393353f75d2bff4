// The reports, for the selected range or the whole trace.
import type { JSX } from "preact";
import { inBackground } from "./api";
import { EVERYTHING } from "./choice";
import { sentence } from "./format";
import type { Cells } from "./Grid";
import { WithHistogram } from "./Histogram";
import { follow } from "./links";
import { addressOf, type Track } from "./outline";
import { Segments } from "./Segments";
import type { Session } from "./session";
import { Summary } from "./Summary";
import { TableView } from "./TableView";
import { SAMPLE_REPORTS, titleOf } from "./tabs";
import { useSamples, useScope, useTable } from "./useTable";
import { useValue } from "./value";

const DIVISIONS = [
  ["", "Total"],
  ["cpu", "By CPU"],
  ["thread", "By thread"],
] as const;

const HISTOGRAMS: Record<string, string> = { latency: "All waits", slices: "All slices", interrupts: "All interrupts" };

export function SummaryView({ session }: { session: Session }): JSX.Element {
  const table = useTable("report", { kind: "summary", ...useScope(session) });
  function onLine(cells: Cells): void {
    if (cells.topic === "time") session.show(session.range.get() ?? session.whole);
    if (cells.report === "functions") {
      session.profile.levels.set([{ by: "function", choice: EVERYTHING }]);
      session.tracks.reveal("m");
    }
    inBackground(follow(session, cells));
  }
  return (
    <div class="report">
      {table?.total ? (
        <Summary table={table} onLine={onLine} onReport={(report) => session.tab.set(report)} />
      ) : (
        <p class="empty">
          {table ? sentence(table.note ?? "there is nothing to sum up; the other tabs have the details") : "Working…"}
        </p>
      )}
    </div>
  );
}

/** A click on a row narrows the histogram to it. */
function DurationsReport({ session, kind }: { session: Session; kind: string }): JSX.Element {
  const kept = session.store.keep<{ name: string; id: number } | null>(`row ${kind}`, null, { name: "", id: 0 });
  const [chosen, scope, label] = [useValue(kept), useScope(session), titleOf(kind)];
  const idOf = (cells: Cells): unknown => cells.utid ?? cells.worst_slice_id;
  function onRow(cells: Cells): void {
    const id = idOf(cells);
    kept.set(typeof id === "number" ? { name: String(cells.name), id } : null);
    inBackground(follow(session, cells));
  }
  const heading = (
    <>
      <span class="name">{chosen?.name ?? HISTOGRAMS[kind]}</span>
      {chosen && (
        <button class="link" aria-label={HISTOGRAMS[kind]} onClick={() => kept.set(null)}>
          ×
        </button>
      )}
    </>
  );
  const narrowed = chosen && (kind === "latency" ? { threads: `only:${chosen.id}` } : { like: chosen.id });
  return (
    <WithHistogram
      session={session}
      label={label}
      heading={heading}
      parameters={{ kind, ...scope, ...(narrowed as object) }}
    >
      <TableView
        session={session}
        label={label}
        call="report"
        parameters={{ kind, ...scope }}
        onRow={onRow}
        isSelected={(cells) => idOf(cells) === chosen?.id}
      />
    </WithHistogram>
  );
}

export function AddedTrackView({ session, track }: { session: Session; track: Track }): JSX.Element {
  const range = useValue(session.range) ?? session.whole;
  function onCase({ start_ns: start, duration_ns: duration }: Cells): void {
    session.tracks.reveal(track.id);
    session.frame({ from: Number(start), to: Number(start) + Number(duration) });
    session.markers.set({ A: Number(start), B: Number(start) + Number(duration) });
  }
  return (
    <WithHistogram
      session={session}
      label={track.id.slice(1)}
      heading="All of the track"
      onCase={onCase}
      parameters={{ ...range, track: addressOf(track.key ?? "").track }}
    />
  );
}

export function ReportView({ session, kind }: { session: Session; kind: string }): JSX.Element {
  const kept = session.store.keep("by", "");
  const [by, scope, samples] = [useValue(kept), useScope(session), useSamples(session)];
  if (kind in HISTOGRAMS) return <DurationsReport session={session} kind={kind} />;
  return (
    <TableView
      session={session}
      label={titleOf(kind)}
      call="report"
      parameters={{ kind, ...scope, ...(kind === "counters" && { by }), ...(SAMPLE_REPORTS.includes(kind) && samples) }}
      tools={kind === "counters" && <Segments options={DIVISIONS} chosen={by} choose={(value) => kept.set(value)} />}
    />
  );
}
