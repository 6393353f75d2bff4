/** Browsers cannot scroll through much more, so past this the scroll bar stands for the rows in proportion. */
const MOST_SCROLLED = 8_000_000;

/** How high the scroll bar takes the rows to be, and how far it moves for each of their pixels. */
export function scrollingOf(rowsHeight: number, viewHeight: number): { height: number; ratio: number } {
  const ratio = rowsHeight > MOST_SCROLLED ? (MOST_SCROLLED - viewHeight) / (rowsHeight - viewHeight) : 1;
  return { height: Math.min(rowsHeight, MOST_SCROLLED), ratio };
}
