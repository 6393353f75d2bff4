// A query's rows. The server keeps and sorts them, and only those in view are here.
import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { getJson, oneAtATime, type Cell, type Table } from "./api";
import type { Session } from "./session";
import { useValue, Value, watchAll } from "./value";

const ROW_HEIGHT = 21;
const PAGE_ROWS = 200;
const PAGE_STEP = 50;

export interface Run {
  run: number;
  isCut: boolean;
  /** Its columns and its number of rows, but none of them. */
  table: Table;
}

/** An integer too large for a double comes as text. */
function toInteger(cell: Cell | undefined): bigint | null {
  if (typeof cell === "number") return BigInt(Math.round(cell));
  return typeof cell === "string" && /^-?\d+$/.test(cell) ? BigInt(cell) : null;
}

function goTo(session: Session, table: Table, cells: Cell[]): void {
  const [ts, dur, thread, cpu] = ["ts", "dur", "utid", "cpu"].map((name) =>
    toInteger(cells[table.columns.findIndex((column) => column.name.toLowerCase() === name)]),
  );
  if (typeof ts !== "bigint") return;
  const from = Number(ts - session.trace.start);
  const to = dur === -1n ? session.trace.duration : from + Number(dur ?? 0);
  if (thread) session.reveal(`t${thread}`);
  else if (typeof cpu === "bigint") session.reveal(`c${cpu}`);
  session.range.set({ from, to });
  session.frame({ from, to });
}

export function SqlResult({ session, result }: { session: Session; result: Run }): JSX.Element {
  const { columns, total } = result.table;
  const wanted = useMemo(() => ({ first: new Value(0), sort: new Value(0) }), []);
  const sort = useValue(wanted.sort);
  const [page, setPage] = useState({ first: 0, rows: [] as Cell[][] });

  useEffect(() => {
    const load = oneAtATime(async () => {
      const first = wanted.first.get();
      const { rows } = await getJson<Table>("sql-rows", {
        run: result.run,
        first,
        count: PAGE_ROWS,
        sort: wanted.sort.get(),
      });
      setPage({ first, rows });
    });
    load();
    return watchAll([wanted.first, wanted.sort], load);
  }, []);

  const alignment = columns.map((_, i) =>
    page.rows.some((cells) => typeof cells[i] === "string" && toInteger(cells[i]) === null) ? "" : "right",
  );
  const onScroll = (element: HTMLElement): void =>
    wanted.first.set(Math.max(Math.floor(element.scrollTop / ROW_HEIGHT / PAGE_STEP) - 1, 0) * PAGE_STEP);
  return (
    <div class="report sql-result" onScroll={(event) => onScroll(event.currentTarget)}>
      <table class={columns.some((column) => column.name.toLowerCase() === "ts") ? "leads" : ""} aria-label="Result">
        <thead>
          <tr>
            {columns.map(({ name }, i) => (
              <th
                key={name}
                class={alignment[i]}
                aria-sort={Math.abs(sort) === i + 1 ? (sort < 0 ? "descending" : "ascending") : undefined}
              >
                <button onClick={() => wanted.sort.set(sort === i + 1 ? -sort : sort === -(i + 1) ? 0 : i + 1)}>
                  {name}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr aria-hidden style={{ height: page.first * ROW_HEIGHT }} />
          {page.rows.map((cells, row) => (
            <tr key={page.first + row} onClick={() => goTo(session, result.table, cells)}>
              {cells.map((cell, i) => (
                <td key={i} class={`${alignment[i]}${cell === null ? " faint" : ""}`}>
                  {cell ?? "NULL"}
                </td>
              ))}
            </tr>
          ))}
          <tr aria-hidden style={{ height: (total - page.first - page.rows.length) * ROW_HEIGHT }} />
        </tbody>
      </table>
    </div>
  );
}
