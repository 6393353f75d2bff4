// The style sheet's colours, for drawing on canvas.
import { Value } from "./value";

const NAMES = [
  "text",
  "faint",
  "line",
  "grid",
  "heading",
  "surface",
  "accent",
  "range",
  "woken",
  "preempted",
  "blocked",
  "hatch",
  "lost",
  "marker-a",
  "marker-b",
] as const;

export type Theme = Record<(typeof NAMES)[number], string>;

/** Names are written on straps and slices, which are light in both themes. */
export const STRAP_TEXT = "#14181f";
export const FONT = '11px system-ui, "Segoe UI", sans-serif';

function readTheme(): Theme {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(NAMES.map((name) => [name, style.getPropertyValue(`--${name}`).trim()])) as Theme;
}

export const theme = new Value(readTheme());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => theme.set(readTheme()));
