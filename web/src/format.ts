import type { Cell, Unit } from "./api";

const DURATION_UNITS: [number, string][] = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];

/** Three significant digits or, if `exact`, every nanosecond. */
export function formatDuration(nanoseconds: number, exact = false): string {
  const whole = Math.round(nanoseconds);
  const rounded = exact || Math.abs(whole) >= 1e11 ? whole : Number(whole.toPrecision(3));
  for (const [size, unit] of DURATION_UNITS) {
    if (Math.abs(rounded) < size) continue;
    const value = rounded / size;
    const decimals = exact ? Math.log10(size) : Math.max(0, 2 - Math.floor(Math.log10(Math.abs(value))));
    return `${value.toFixed(decimals)} ${unit}`;
  }
  return whole === 0 ? "0" : `${whole} ns`;
}

/** Seconds on the trace's own clock, which a double cannot hold. */
export function formatTime(start: bigint, offset: number, decimals = 9): string {
  const time = start + BigInt(Math.round(offset));
  const digits = (time < 0n ? -time : time).toString().padStart(10, "0");
  const seconds = `${time < 0n ? "-" : ""}${digits.slice(0, -9)}`;
  return decimals ? `${seconds}.${digits.slice(-9).slice(0, decimals)}` : seconds;
}

/** Not by Intl.NumberFormat, whose start alone would delay the first picture. */
export function formatNumber(value: number): string {
  if (value !== 0 && Math.abs(value) < 0.01) return value.toPrecision(3);
  const rounded = Math.abs(value) < 1e4 ? Number(value.toFixed(4)) : Math.round(value);
  return String(rounded).replace(/\d+/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ","));
}

const PREFIXED_UNITS = ["Hz", "W", "J", "B", "B/s", "/s"];
const PREFIXES = ["m", "", "k", "M", "G", "T"];

/** With a prefix where the unit takes one, like "434 MHz". */
export function formatQuantity(value: number, unit: string | null): string {
  const size = value && PREFIXED_UNITS.includes(unit ?? "") ? Math.floor(Math.log10(Math.abs(value)) / 3) : 0;
  const power = Math.min(Math.max(size, unit === "W" || unit === "J" ? -1 : 0), 4);
  const scaled = value / 1000 ** power;
  return `${formatNumber(Math.abs(scaled) < 1e4 ? Number(scaled.toPrecision(4)) : scaled)} ${PREFIXES[power + 1]}${unit ?? ""}`.trim();
}

export function formatCell(start: bigint, cell: Cell, unit: Unit, exact = false): string {
  if (cell === null) return "";
  if (typeof cell === "string" || unit === "id") return String(cell);
  if (unit === "duration") return formatDuration(cell, exact);
  if (unit === "time") return formatTime(start, cell);
  return unit === "percent" ? `${cell.toFixed(1)}%` : formatNumber(cell);
}

export function cssColour(colour: number): string {
  return `#${colour.toString(16).padStart(6, "0")}`;
}

export function px(pixels: number): string {
  return `${pixels}px`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sentence(text: string): string {
  return `${capitalised(text)}.`;
}

const UNIT_LENGTHS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, ms: 1e6, s: 1e9 };

/** As --from takes it: "1.5s" from the start, or "@6.2" on the clock. Gives nanoseconds from the start. */
export function parseTime(start: bigint, text: string): number | null {
  const [, seconds, decimals = ""] = /^@(\d+)(?:\.(\d{1,9}))?$/.exec(text) ?? [];
  if (seconds) return Number(BigInt(seconds + decimals.padEnd(9, "0")) - start);
  const [, amount, unit = ""] = /^(\d+\.?\d*) ?(\S+)$/.exec(text) ?? [];
  const length = UNIT_LENGTHS[unit];
  return typeof length === "number" ? Number(amount) * length : null;
}
