// What is selected, or the trace's facts if nothing is.
import type { ComponentChildren, JSX } from "preact";
import { frameSelection } from "./actions";
import { inBackground, type Range, type Table } from "./api";
import { only } from "./choice";
import { formatCell, formatDuration, formatTime } from "./format";
import { FunctionDetails } from "./FunctionDetails";
import type { EventFilter, PickedEvent, PickedSpan, Session } from "./session";
import { FlowLinks } from "./Slices";
import { useValue } from "./value";

type Fact = [name: string, value: string];

function Facts({ facts }: { facts: Fact[] }): JSX.Element {
  return <dl>{facts.flatMap(([name, value], i) => [<dt key={i}>{name}</dt>, <dd key={`${i}=`}>{value}</dd>])}</dl>;
}

function pairsOf(table: Table): Fact[] {
  return table.rows.map(([name, value]): Fact => [String(name), String(value)]);
}

function factsOf(session: Session, table: Table, names?: ReadonlySet<string>): Fact[] {
  return table.columns.flatMap((column, i): Fact[] => {
    const cell = table.rows[0]?.[i] ?? null;
    const isShown = cell !== null && !column.hidden && (names?.has(column.name) ?? true);
    return isShown
      ? [
          [
            column.heading,
            formatCell(
              table === session.trace.facts ? session.trace.start : session.trace.shownStart,
              cell,
              column.unit,
              !names,
            ),
          ],
        ]
      : [];
  });
}

export function SpanFacts({
  session,
  picked,
  names,
}: {
  session: Session;
  picked: PickedSpan;
  names?: ReadonlySet<string>;
}): JSX.Element {
  return <Facts facts={factsOf(session, picked.table, names)} />;
}

function Section({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section>
      <h2>{title}</h2>
      {children}
      <div class="actions">{actions}</div>
    </section>
  );
}

async function goToWaker(session: Session, thread: number, time: number): Promise<void> {
  session.tracks.reveal(`t${thread}`);
  const span = (await session.pickSpan(`t${thread}`, { from: time, to: time + 1 }))?.span;
  const view = session.view.get();
  if (span && (time < view.from || time > view.to)) session.frame({ from: span.start_ns, to: view.to });
}

function SpanDetails({ session, picked }: { session: Session; picked: PickedSpan }): JSX.Element {
  const { utid, waker_utid: waker, woken_at_ns: wokenAt } = picked.span;
  const actions = (
    <>
      <button onClick={() => frameSelection(session)}>Zoom to it</button>
      {utid !== null && picked.row.startsWith("c") && (
        <button onClick={() => session.tracks.reveal(`t${utid}`)}>Show its thread</button>
      )}
      {waker !== null && wokenAt !== null && (
        <button onClick={() => inBackground(goToWaker(session, waker, wokenAt))}>Go to the waker</button>
      )}
    </>
  );
  return (
    <Section title={picked.span.title} actions={actions}>
      <SpanFacts session={session} picked={picked} />
      {picked.flows?.length ? <FlowLinks session={session} flows={picked.flows} /> : null}
      {picked.arguments?.total ? (
        <>
          <h3>Arguments</h3>
          <Facts facts={pairsOf(picked.arguments)} />
        </>
      ) : null}
    </Section>
  );
}

function EventDetails({ session, picked }: { session: Session; picked: PickedEvent }): JSX.Element {
  const { event } = picked;
  const fields = pairsOf(picked.fields);
  const types = session.trace.eventTypes.filter((type) => type.event === event.event).map((type) => type.id);
  const narrow = (change: Partial<EventFilter>): void =>
    session.eventFilter.set({ ...session.eventFilter.get(), ...change });
  const [field] = fields.find(([, value]) => !Number.isNaN(Number(value))) ?? [];
  const offer = (kind: "counter" | "delay"): void => session.dialog.set({ kind, events: event.event, field });
  const actions = (
    <>
      <button onClick={() => narrow({ types: only(...types) })}>Only this event</button>
      <button onClick={() => narrow({ threads: only(event.utid) })}>Only this task</button>
      {event.utid !== 0 && <button onClick={() => session.tracks.reveal(`t${event.utid}`)}>Show its thread</button>}
      <button onClick={() => offer("counter")}>Plot a field…</button>
      <button onClick={() => offer("delay")}>Plot a delay…</button>
    </>
  );
  return (
    <Section title={event.event} actions={actions}>
      <Facts
        facts={[
          ["time", formatTime(session.trace.shownStart, event.time_ns)],
          ["task", `${event.thread} ${event.tid}`],
          ["cpu", String(event.cpu)],
          ...fields,
        ]}
      />
      {(!fields.length || event.info.includes("\n")) && <pre>{event.info}</pre>}
    </Section>
  );
}

function RangeDetails({ session, range }: { session: Session; range: Range }): JSX.Element {
  const start = session.trace.shownStart;
  const actions = (
    <>
      <button onClick={() => session.show(range)}>Zoom to it</button>
      <button onClick={() => session.range.set(null)}>Clear</button>
    </>
  );
  return (
    <Section title="Selected range" actions={actions}>
      <Facts
        facts={[
          ["from", formatTime(start, range.from)],
          ["to", formatTime(start, range.to)],
          ["duration", formatDuration(range.to - range.from, true)],
        ]}
      />
    </Section>
  );
}

export function Details({ session }: { session: Session }): JSX.Element {
  const picked = useValue(session.picked);
  const range = useValue(session.range);
  const inspected = useValue(session.profile.inspected);
  return (
    <aside class="details" aria-label="Details">
      {inspected && (
        <Section key={inspected.id} title={inspected.name}>
          <FunctionDetails session={session} id={inspected.id} />
        </Section>
      )}
      {range && <RangeDetails session={session} range={range} />}
      {picked?.kind === "span" && <SpanDetails session={session} picked={picked} />}
      {picked?.kind === "event" && <EventDetails session={session} picked={picked} />}
      {!range && !picked && !inspected && (
        <Section title="Trace">
          <p class="faint">
            Click a track for details. Drag in the ruler for the reports of a range. Drop files to open them.
          </p>
          <Facts facts={factsOf(session, session.trace.facts).filter(([, value]) => value !== "0")} />
        </Section>
      )}
    </aside>
  );
}
