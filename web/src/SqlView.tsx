import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { getJson, inBackground, records, Refusal, textOf, type Table } from "./api";
import type { Editor } from "./editor.js";
import { formatDuration, formatNumber } from "./format";
import { followQueryRow } from "./links";
import type { Session } from "./session";
import { TableView } from "./TableView";
import type { Trace } from "./trace";

interface Run {
  run: number;
  isCut: boolean;
  /** Its columns and its number of rows, but none of them. */
  table: Table;
}

function firstQuery({ hasRuns, hasSlices, eventTypes, profiles }: Trace): string {
  if (hasRuns)
    return "select ts, dur, cpu, utid, name\nfrom sched join thread using (utid)\nwhere tid != 0\norder by dur desc limit 100";
  if (hasSlices) return "select ts, dur, name\nfrom slice\norder by dur desc limit 100";
  if (eventTypes.length) return "select ts, cpu, utid, name\nfrom ftrace_event\nlimit 100";
  if (profiles.length) return "select ts, cpu, comm, period\nfrom perf_sample\nlimit 100";
  return "select ts, name, value\nfrom counter join counter_track on track_id = counter_track.id\nlimit 100";
}

type State =
  | { kind: "ready" }
  | { kind: "running" }
  | { kind: "failed"; message: string }
  | { kind: "done"; query: string; result: Run; ms: number };

async function loadSchema(): Promise<Record<string, string[]>> {
  const schema: Record<string, string[]> = {};
  for (const { table, column } of records<{ table: string; column: string }>(await getJson("sql-schema"))) {
    (schema[table] ??= []).push(column);
  }
  return schema;
}

function describe({ result, ms }: { result: Run; ms: number }): string {
  const { total, columns } = result.table;
  const rows = `${result.isCut ? "The first " : ""}${formatNumber(total)} ${total === 1 ? "row" : "rows"}`;
  return `${columns.length ? rows : "Done"} in ${formatDuration(ms * 1e6)}`;
}

export function SqlView({ session, isShown }: { session: Session; isShown: boolean }): JSX.Element {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor | null>(null);
  const progress = useRef({ hasOpened: false, isRunning: false });
  const [state, setState] = useState<State>({ kind: "ready" });
  const [complaint, setComplaint] = useState("");

  const draft = session.store.keep("query", firstQuery(session.trace));
  const lastRun = session.store.keep("ran", "");

  async function run(query = draft.get(), again = ""): Promise<void> {
    if (!editor.current || progress.current.isRunning) return;
    const start = performance.now();
    progress.current.isRunning = true;
    setComplaint("");
    setState({ kind: "running" });
    try {
      lastRun.set("");
      if (!again) session.store.keep("table Result", { find: "", sort: 0 }).set({ find: "", sort: 0 });
      const result = await getJson<Run>("sql", { query, again });
      lastRun.set(query);
      setState({ kind: "done", query, result, ms: performance.now() - start });
    } catch (error) {
      const message = textOf(error);
      const [, line, column] = /, at line (\d+), column (\d+)/.exec(message) ?? [];
      if (line && column) editor.current.goTo(Number(line), Number(column));
      setState({ kind: "failed", message });
    } finally {
      progress.current.isRunning = false;
    }
  }

  async function addTrack({ query, result }: { query: string; result: Run }): Promise<void> {
    try {
      await session.tracks.add({ name: `Query ${result.run}`, query });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      setComplaint(error.message);
    }
  }

  async function open(element: HTMLElement): Promise<void> {
    const [{ createEditor }, schema] = await Promise.all([import("./editor.js"), loadSchema()]);
    editor.current = createEditor(element, {
      text: draft.get(),
      schema,
      run: () => inBackground(run()),
      onChange: (text) => draft.set(text),
    });
    draft.watch(() => editor.current?.setText(draft.get()));
    const runRestored = async (): Promise<void> =>
      lastRun.get() ? run(lastRun.get(), "1") : setState({ kind: "ready" });
    lastRun.watch(() => progress.current.isRunning || queueMicrotask(() => inBackground(runRestored())));
    await runRestored();
  }

  useEffect(() => {
    if (!isShown || !host.current || progress.current.hasOpened) return;
    progress.current.hasOpened = true;
    inBackground(open(host.current));
  }, [isShown]);

  const canDraw =
    state.kind === "done" && state.result.table.columns.some((column) => column.name.toLowerCase() === "ts");
  return (
    <div class="sql" hidden={!isShown}>
      <div class="sql-input">
        <div class="sql-editor" ref={host} />
        <div class="tools">
          {state.kind === "running" ? (
            <button onClick={() => inBackground(getJson("sql-stop"))}>Cancel</button>
          ) : (
            <button class="active" title="Ctrl+Enter" onClick={() => inBackground(run())}>
              Run
            </button>
          )}
          <button
            disabled={!canDraw}
            title="Needs ts. With dur and name it draws slices; with value, a counter."
            onClick={() => state.kind === "done" && inBackground(addTrack(state))}
          >
            Add as track
          </button>
          <span class="faint name" role="status" title={complaint}>
            {complaint ||
              (state.kind === "done" ? describe(state) : state.kind === "running" ? "Running…" : "Ctrl+Enter runs")}
          </span>
        </div>
      </div>
      {state.kind === "done" && (
        <TableView
          key={state.result.run}
          session={session}
          label="Result"
          call="sql-rows"
          parameters={{ run: state.result.run }}
          onRow={(cells) => followQueryRow(session, cells)}
        />
      )}
      {state.kind === "failed" && (
        <p class="sql-error" role="alert">
          {state.message}
        </p>
      )}
      {state.kind === "ready" && (
        <p class="empty">
          The tables are Perfetto's: sched, thread_state, slice, counter, thread, process, ftrace_event and more. Each
          report is a function, like report_latency('1s', '2s'). Click a row that has ts to go there.
        </p>
      )}
    </div>
  );
}
