// What the server says of the trace as a whole, once.
import { getJson, records, type Range, type Table } from "./api";

export interface EventType {
  id: number;
  event: string;
  buffer: string | null;
  count: number;
}

export interface Trace {
  title: string;
  start: bigint;
  /** What is shown for the start: seconds since 1970 are too long to read, so those count from 0. */
  shownStart: bigint;
  duration: number;
  opening: Range;
  hasRuns: boolean;
  hasScheduling: boolean;
  hasSlices: boolean;
  hasThreads: boolean;
  /** Whether it is shown beside how it differs from an earlier one. */
  isComparison: boolean;
  profiles: { id: number; profile: string }[];
  noCpuColour: number;
  reports: string[];
  counterReports: string[];
  /** The colours of a heat map, from least to most. */
  ramp: number[];
  cpuColours: number[];
  facts: Table;
  warnings: string[];
  eventTypes: EventType[];
}

/** Later times are dates. */
const YEAR_2001 = 10n ** 18n;

export function shownStartOf(start: string): bigint {
  return BigInt(start) > YEAR_2001 ? 0n : BigInt(start);
}

type Tables = "facts" | "warnings" | "eventTypes" | "profiles";
type Reply = Omit<Trace, Tables | "start" | "shownStart" | "opening"> &
  Range &
  Record<Tables, Table> & { start: string };

export async function loadTrace(): Promise<Trace> {
  const reply = await getJson<Reply>("trace");
  return {
    ...reply,
    start: BigInt(reply.start),
    shownStart: shownStartOf(reply.start),
    opening: { from: reply.from, to: reply.to },
    warnings: records<{ message: string }>(reply.warnings).map((warning) => warning.message),
    eventTypes: records(reply.eventTypes),
    profiles: records(reply.profiles),
  };
}
