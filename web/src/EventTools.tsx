// Search and filters over the event list.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { getJson, inBackground, Refusal } from "./api";
import { ChoiceMenu, listed, type Items } from "./ChoiceMenu";
import { formatNumber } from "./format";
import type { Outline } from "./outline";
import { SearchBox } from "./SearchBox";
import { filterParameters, type EventFilter, type Place, type Session } from "./session";
import { ExportButtons } from "./TableView";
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

/** Idle, and then the threads of the timeline, busiest first. */
function tasksOf(outline: Outline): Items {
  const idle = listed([{ id: 0, name: "<idle>", detail: "0" }]);
  const isThread = (index: number): boolean => outline.letter(index) === "t";
  return {
    count: idle.count + outline.filter(isThread).length,
    async find(text, most) {
      const [own, found] = await Promise.all([idle.find(text, most), outline.search(text)]);
      const rows = outline.filter((index) => found[index] && isThread(index));
      const shown = rows.slice(0, most - own.first.length);
      await outline.loadCaptions(shown);
      const items = shown.map((index) => {
        const { name, number } = outline.caption(index);
        return { id: outline.subject(index), name: name ?? "", detail: String(number ?? "") };
      });
      return { ids: own.ids.concat(rows.map((index) => outline.subject(index))), first: [...own.first, ...items] };
    },
  };
}

function itemsOf({ trace, tracks }: Session): Record<"types" | "threads" | "cpus", Items> {
  return {
    types: listed(
      trace.eventTypes.map(({ id, event, buffer, count }) => ({
        id,
        name: buffer ? `${buffer}: ${event}` : event,
        detail: formatNumber(count),
      })),
    ),
    threads: tasksOf(tracks.outline.get()),
    cpus: listed(trace.cpuColours.map((_, id) => ({ id, name: `CPU ${id}`, detail: "" }))),
  };
}

export function EventTools({ session, count }: { session: Session; count: number | null }): JSX.Element {
  const filter = useValue(session.eventFilter);
  const items = useMemo(() => itemsOf(session), []);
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
        session={session}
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
