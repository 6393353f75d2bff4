// Some rows of a table, as they are given.
import type { ComponentChildren, JSX } from "preact";
import type { Cell, Table } from "./api";
import { formatCell, px } from "./format";
import { moveFocus } from "./focus";
import { ariaSort, SortButton, type Sorting } from "./SortButton";

export const ROW_HEIGHT = 21;

/** A row by the names of its columns. */
export type Cells = Record<string, Cell | undefined>;

export interface GridLook {
  label: string;
  /** The columns to show, if not all. */
  shown?: string[];
  onRow?: (cells: Cells) => void;
  isSelected?: (cells: Cells) => boolean;
  /** What goes before the text of a cell, or with null of a heading. */
  prefix?: (column: string, cells: Cells | null) => ComponentChildren;
}

interface Props extends GridLook, Sorting {
  table: Table;
  /** The place of its first row among all. */
  first?: number;
  /** The pixels that stand for the rows before and after its own. */
  above?: number;
  below?: number;
  start: bigint;
}

/** An integer too large for a double comes as text. */
const isText = (cell: Cell | undefined): boolean => typeof cell === "string" && !/^-?\d+$/.test(cell);

export function Grid({
  table,
  first = 0,
  above = 0,
  below = 0,
  start,
  sort,
  onSort,
  label,
  shown,
  onRow,
  isSelected,
  prefix,
}: Props): JSX.Element {
  const columns = table.columns
    .map((column, i) => ({
      ...column,
      place: i + 1,
      isLeft: column.unit === "any" ? table.rows.some((cells) => isText(cells[i])) : column.unit === "text",
    }))
    .filter(({ name, hidden }) => !hidden && (shown?.includes(name) ?? true))
    .filter(({ place }, _, all) => !all.some(({ twin }) => twin === place - 1));

  return (
    <table class={onRow ? "leads" : ""} aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ place, name, heading, unit, isLeft }) => (
            <th
              key={place}
              data-column={unit === "any" ? undefined : name}
              class={isLeft ? "" : "right"}
              aria-sort={ariaSort(sort, place)}
            >
              {prefix?.(name, null)}
              <SortButton
                sort={sort}
                onSort={onSort}
                place={place}
                descends={!isLeft && unit !== "any" && unit !== "time"}
              >
                {heading}
              </SortButton>
            </th>
          ))}
        </tr>
      </thead>
      <tbody onKeyDown={(event) => moveFocus(event, "tr[tabindex]")}>
        {above > 0 && <tr aria-hidden style={{ height: px(above) }} />}
        {table.rows.map((row, i) => {
          const cells = Object.fromEntries(table.columns.map(({ name }, column) => [name.toLowerCase(), row[column]]));
          return (
            <tr
              key={first + i}
              tabIndex={i ? -1 : 0}
              aria-selected={isSelected?.(cells)}
              onClick={() => onRow?.(cells)}
            >
              {columns.map(({ place, name, unit, isLeft, twin }) => {
                const cell = row[place - 1] ?? null;
                const text =
                  cell === null && twin !== undefined
                    ? formatCell(start, row[twin] ?? null, "real")
                    : formatCell(start, cell, unit);
                return (
                  <td
                    key={place}
                    class={isLeft ? "" : "right"}
                    data-column={unit === "any" ? undefined : name}
                    title={isLeft ? String(cell ?? "") : undefined}
                  >
                    {prefix?.(name, cells)}
                    {unit === "any" ? (cell ?? <span class="faint">NULL</span>) : text}
                  </td>
                );
              })}
            </tr>
          );
        })}
        {below > 0 && <tr aria-hidden style={{ height: px(below) }} />}
      </tbody>
    </table>
  );
}
