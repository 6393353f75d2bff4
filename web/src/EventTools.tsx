// Search and filters over the event list.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { getJson, inBackground, Refusal } from "./api";
import { ChoiceMenu, type Item } from "./ChoiceMenu";
import { formatNumber } from "./format";
import { SearchBox } from "./SearchBox";
import { filterParameters, type EventFilter, type Place, type Session } from "./session";
import { ExportButtons } from "./TableView";
import type { Trace } from "./trace";
import { useValue } from "./value";

async function findEvent(session: Session, text: string, backwards: boolean): Promise<string> {
  const parameters = session.listParameters();
  const position = session.listPlace.get()?.position ?? (backwards ? 0 : -1);
  const { count } = await getJson<{ count: number }>("events", { ...parameters, first: 0, count: 0 });
  const start = position + (backwards ? count - 1 : 1);
  const place = count
    ? await getJson<Place | null>("search", { ...parameters, text, start, backwards: Number(backwards) })
    : null;
  if (place) await session.pickEvent(place);
  return place ? "" : "Not found";
}

/** Takes effect only once the server has accepted it. */
function Expression({ session }: { session: Session }): JSX.Element {
  const [complaint, setComplaint] = useState("");

  async function apply(expression: string): Promise<void> {
    const filter = { ...session.eventFilter.get(), expression };
    try {
      await getJson("events", { ...filterParameters(filter), first: 0, count: 0 });
      setComplaint("");
      session.eventFilter.set(filter);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      setComplaint(error.message);
    }
  }

  return (
    <div class="expression">
      <input
        type="text"
        aria-label="Filter expression"
        aria-invalid={complaint !== ""}
        spellcheck={false}
        placeholder='Filter, like  sched_switch: next_comm ~ "kworker*"'
        defaultValue={session.eventFilter.get().expression}
        onChange={(event) => inBackground(apply(event.currentTarget.value.trim()))}
      />
      {complaint && (
        <div class="complaint" role="alert">
          {complaint}
        </div>
      )}
    </div>
  );
}

function itemsOf(trace: Trace): Record<"types" | "threads" | "cpus", Item[]> {
  const busiestFirst = trace.rows.flatMap(({ row }) => (row?.startsWith("t") ? [Number(row.slice(1))] : []));
  return {
    types: trace.eventTypes.map(({ id, event, buffer, count }) => ({
      id,
      name: buffer ? `${buffer}: ${event}` : event,
      detail: formatNumber(count),
    })),
    threads: [0, ...busiestFirst].map((id) => ({
      id,
      name: trace.threads[id]?.name ?? "",
      detail: String(trace.threads[id]?.tid),
    })),
    cpus: trace.cpuColours.map((_, id) => ({ id, name: `CPU ${id}`, detail: "" })),
  };
}

export function EventTools({ session, count }: { session: Session; count: number | null }): JSX.Element {
  const filter = useValue(session.eventFilter);
  const items = useMemo(() => itemsOf(session.trace), []);
  const menu = (title: string, key: Exclude<keyof EventFilter, "expression">): JSX.Element => (
    <ChoiceMenu
      title={title}
      items={items[key]}
      choice={filter[key]}
      onChange={(choice) => session.eventFilter.set({ ...filter, [key]: choice })}
    />
  );
  return (
    <div class="tools">
      <SearchBox
        id="event-search"
        label="Search events"
        find={(text, backwards) => findEvent(session, text, backwards)}
      />
      {menu("Event", "types")}
      {menu("Task", "threads")}
      {menu("CPU", "cpus")}
      <Expression key={filter.expression} session={session} />
      <span class="faint count">
        {count === null ? "…" : `${formatNumber(count)} ${count === 1 ? "event" : "events"}`}
      </span>
      <ExportButtons session={session} label="Events" call="events" parameters={session.listParameters()} />
    </div>
  );
}
