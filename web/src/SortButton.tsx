// The heading of a column, which sorts by it.
import type { ComponentChildren, JSX } from "preact";

export interface Sorting {
  /** A column counted from 1, which is negative for descending; or 0. */
  sort: number;
  onSort: (sort: number) => void;
}

interface Props extends Sorting {
  place: number;
  /** Whether the first click puts the largest first. The second turns that round, and the third undoes it. */
  descends?: boolean;
  children: ComponentChildren;
}

export function ariaSort(sort: number, place: number): "ascending" | "descending" | undefined {
  return Math.abs(sort) === place ? (sort < 0 ? "descending" : "ascending") : undefined;
}

export function SortButton({ sort, onSort, place, descends, children }: Props): JSX.Element {
  const first = descends ? -place : place;
  return (
    <button class="sort" onClick={() => onSort(sort === first ? -first : sort === -first ? 0 : first)}>
      {children}
    </button>
  );
}
