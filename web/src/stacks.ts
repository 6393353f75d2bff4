// Stacked bars, whose layers can be ticked on and off.
import { covering, getFloats, records, type Range, type Table } from "./api";
import { nearScreen, type Context } from "./canvas";
import { EVERYTHING, isChosen } from "./choice";
import { cssColour } from "./format";
import type { Row } from "./layout";
import type { Session } from "./session";

const ROOM_FOR_SCALE = 16;

export interface Stack extends Range {
  pixels: number;
  layers: { name: string; colour: number }[];
  /** For each pixel, each layer's level. */
  levels: Float32Array;
}

export function isStackRow(key: string): boolean {
  return key.startsWith("b");
}

export async function fetchStack(session: Session, row: string): Promise<Stack> {
  const range = covering(session.view.get());
  const pixels = Math.min(Math.ceil(session.size.get().width), range.to - range.from);
  const [levels, layers] = await getFloats<Table>("stack", { ...range, row, pixels });
  return { ...range, pixels, levels, layers: records(layers) };
}

/** The tallest bar in view fills the row. Gives its level. */
export function paintStack(context: Context, session: Session, stack: Stack, row: Row): number {
  const { pixels, layers, levels } = stack;
  const choice = session.stackChoices.get()[row.key ?? ""] ?? EVERYTHING;
  const shown = [...layers.entries()].filter(([index]) => isChosen(choice, index));
  const levelAt = (pixel: number, index: number): number => levels[pixel * layers.length + index] ?? 0;
  const sums = Array.from({ length: pixels }, (_, pixel) =>
    shown.reduce((sum, [index]) => sum + levelAt(pixel, index), 0),
  );
  const tallest = Math.max(...sums, 0);
  const edges = Array.from({ length: pixels + 1 }, (_, i) =>
    Math.round(nearScreen(session.xOf(stack.from + ((stack.to - stack.from) * i) / pixels))),
  );
  const bottoms = new Float64Array(pixels).fill(row.top + row.height - 2);
  for (const [index, layer] of tallest ? shown : []) {
    context.beginPath();
    bottoms.forEach((bottom, pixel) => {
      const height = (levelAt(pixel, index) * (row.height - ROOM_FOR_SCALE)) / tallest;
      const [left = 0, right = 0] = [edges[pixel], edges[pixel + 1]];
      if (height > 0) context.rect(left, (bottoms[pixel] = bottom - height), right - left, height);
    });
    context.fillStyle = cssColour(layer.colour);
    context.fill();
  }
  return tallest;
}
