import type { Range } from "./api";
import { formatTime } from "./format";

const CHARACTER_WIDTH = 6.5;

export interface Tick {
  time: number;
  text: string;
}

/** Round times on the trace's own clock, as close together as their labels allow. */
export function ticksOf(start: bigint, view: Range, width: number): Tick[] {
  const perPixel = (view.to - view.from) / width;
  for (let zeros = 0; ; zeros++) {
    const label = (time: number): string => {
      const text = formatTime(start, time, Math.max(9 - zeros, 0));
      return `${text.replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u2009")} s`;
    };
    const room = Math.max(label(view.to).length * CHARACTER_WIDTH + 24, 90);
    const step = [1, 2, 5].map((digit) => digit * 10 ** zeros).find((size) => size / perPixel >= room);
    if (step === undefined) continue;
    const phase = Number(start % BigInt(step));
    const ticks: Tick[] = [];
    for (let time = Math.floor((view.from + phase) / step) * step - phase; time < view.to; time += step) {
      ticks.push({ time, text: label(time) });
    }
    return ticks;
  }
}
