// The tabs of the panel that a trace has something for.
import { capitalised } from "./format";
import type { Trace } from "./trace";

export const SAMPLE_REPORTS = ["binaries", "functions"];
export const SAMPLE_TABS = ["load", "flame", ...SAMPLE_REPORTS];
export const SLICE_FLAME = "slice flame";

export function tabsOf(trace: Trace): string[] {
  const { profiles, eventTypes, hasScheduling, hasSlices, reports, counterReports } = trace;
  const others = [...(hasScheduling ? ["cpus", "threads", "processes"] : []), ...(hasSlices ? ["slices"] : [])];
  return [
    ...(trace.isComparison ? ["diff"] : []),
    "summary",
    ...(profiles.length ? SAMPLE_TABS : []),
    ...(eventTypes.length ? ["events", ...reports] : others),
    ...(hasSlices ? [SLICE_FLAME] : []),
    ...(trace.duration && trace.hasThreads ? ["why"] : []),
    ...counterReports,
    "SQL",
    "notes",
  ];
}

export function titleOf(tab: string): string {
  return tab === "cpus" ? "CPUs" : tab === "gpu" ? "GPU" : capitalised(tab);
}
