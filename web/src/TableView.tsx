// Any table of the server's, which filters and sorts all of it. Only the rows near the view are here.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { inBackground, type Parameters } from "./api";
import { copyTable, saveCsv } from "./files";
import { cssColour, formatNumber, sentence } from "./format";
import { Grid, ROW_HEIGHT, type Cells, type GridLook } from "./Grid";
import { follow } from "./links";
import { scrollingOf } from "./scrolling";
import type { Session } from "./session";
import { useTable } from "./useTable";
import { useValue } from "./value";

const PAGE_ROWS = 160;
const PAGE_STEP = 40;

interface Source {
  session: Session;
  label: string;
  call: string;
  parameters: Parameters;
}

export function ExportButtons({ session, label, call, parameters }: Source): JSX.Element {
  const name = `${session.trace.title}.${label.toLowerCase()}`;
  return (
    <span class="group joined">
      <button title="Copy all rows" onClick={() => inBackground(copyTable(call, parameters))}>
        Copy
      </button>
      <button title="Save all rows as CSV" onClick={() => inBackground(saveCsv(name, call, parameters))}>
        CSV
      </button>
    </span>
  );
}

interface Props extends Source, GridLook {
  /** They go before its own. */
  tools?: ComponentChildren;
  /** They go above the rows. */
  children?: ComponentChildren;
}

export function TableView({ session, call, parameters, tools, children, ...look }: Props): JSX.Element {
  const kept = session.store.keep(`table ${look.label}`, { find: "", sort: 0 });
  const arrangement = useValue(kept);
  const [first, setFirst] = useState(0);
  /** By how much the rows have scrolled further than the bar. */
  const [lead, setLead] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const all = { ...parameters, ...arrangement };
  const table = useTable(call, { ...all, first, count: PAGE_ROWS });
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ top: 0 });
    setFirst(0);
  }, [JSON.stringify(all)]);

  const rowsHeight = (table?.total ?? 0) * ROW_HEIGHT;
  const above = Math.max(Number(table?.asked.first) * ROW_HEIGHT - lead, 0);
  function onScroll({ scrollTop, clientHeight }: HTMLElement): void {
    const offset = scrollTop / scrollingOf(rowsHeight, clientHeight).ratio;
    setLead(Math.round(offset - scrollTop));
    setFirst(Math.max(Math.floor(offset / ROW_HEIGHT / PAGE_STEP) - 1, 0) * PAGE_STEP);
  }
  const swatch = (column: string, cells: Cells | null): ComponentChildren => {
    const colour = column === "name" && call === "report" ? table?.colours[Number(cells?.utid ?? -1)] : undefined;
    return colour !== undefined && <i class="swatch" style={{ background: cssColour(colour) }} />;
  };
  const whyEmpty =
    arrangement.find && table?.columns.length
      ? `no row has "${arrangement.find}"; clear the filter to see all`
      : (table?.note ?? (session.range.get() ? "nothing in this range; Esc clears it" : "there are no rows"));
  return (
    <div class="table-view">
      <div class="tools">
        {tools}
        <input
          type="search"
          class="filter"
          placeholder="Filter rows"
          aria-label={`Filter ${look.label}`}
          value={arrangement.find}
          onInput={(event) => kept.set({ ...arrangement, find: event.currentTarget.value })}
        />
        <span class="faint rows">{table && `${formatNumber(table.total)} ${table.total === 1 ? "row" : "rows"}`}</span>
        <ExportButtons session={session} label={look.label} call={call} parameters={all} />
      </div>
      <div class="report" ref={scroller} onScroll={(event) => onScroll(event.currentTarget)}>
        {children}
        {table?.total ? (
          <>
            {table.note && <p class="remark">{sentence(table.note)}</p>}
            <Grid
              table={table}
              first={Number(table.asked.first)}
              above={above}
              below={scrollingOf(rowsHeight, 0).height - above - table.rows.length * ROW_HEIGHT}
              start={session.trace.shownStart}
              sort={arrangement.sort}
              onSort={(sort) => kept.set({ ...arrangement, sort })}
              onRow={(cells) => inBackground(follow(session, cells))}
              prefix={swatch}
              {...look}
            />
          </>
        ) : (
          <p class="empty">{table ? sentence(whyEmpty) : "Working…"}</p>
        )}
      </div>
    </div>
  );
}
