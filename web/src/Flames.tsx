// A flame graph of some nodes.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { records, type Table } from "./api";
import { fillBox, useCanvas, writeWithin, type Context } from "./canvas";
import { cssColour, formatDuration, formatNumber, px } from "./format";
import { FONT, STRAP_TEXT, theme } from "./theme";
import { useValue, Value } from "./value";

const ROW_HEIGHT = 18;
/** Browsers do not draw a taller canvas. Zooming does not move the rows, so the tree is the way to go deeper. */
const MAX_ROWS = 800;

export interface FlameNode {
  depth: number;
  function_id: number | null;
  name: string;
  binary: string | null;
  is_inlined: number | null;
  matches: number | null;
  colour: number;
  self_percent: number | null;
  total_percent: number | null;
  total_samples: number | null;
  /** Unless it is of samples. */
  total_ns: number | null;
  /** Of a comparison: nanoseconds, or samples. */
  before: number | null;
  after: number | null;
  /** In percent of the root. */
  left: number;
  parent: FlameNode | null;
  children: FlameNode[];
}

/** The rows come in the order of a walk. */
export function link(table: Table): FlameNode[] {
  const open: FlameNode[] = [];
  return records<FlameNode>(table).map((node) => {
    const parent = open[node.depth - 1] ?? null;
    const before = parent?.children.at(-1);
    Object.assign(node, {
      parent,
      children: [],
      left: before ? before.left + (before.total_percent ?? 0) : (parent?.left ?? 0),
    });
    parent?.children.push(node);
    return (open[node.depth] = node);
  });
}

export function pathTo(node: FlameNode): number[] {
  const path = [];
  for (let at: FlameNode | null = node; at && at.function_id !== null; at = at.parent) path.push(at.function_id);
  return path.reverse();
}

/** One side of a comparison. */
export function formatAmount(node: FlameNode, amount: number): string {
  return node.total_ns === null ? formatNumber(amount) : formatDuration(amount);
}

function amountOf(node: FlameNode): string {
  const { total_ns: time, total_samples: count, before, after } = node;
  if (before !== null) return `from ${formatAmount(node, before)} to ${formatAmount(node, after ?? 0)}`;
  if (time === null) return `${formatNumber(count ?? 0)} samples`;
  return formatDuration(time) + (count === null ? "" : ` in ${formatNumber(count)} slices`);
}

function describe(node: FlameNode): string {
  const where = node.binary === null ? "" : `${node.is_inlined ? ", inlined," : ""} in ${node.binary}`;
  const shares = `${(node.total_percent ?? 0).toFixed(2)}%, self ${(node.self_percent ?? 0).toFixed(2)}%`;
  return `${node.name}${where}: ${shares}, ${amountOf(node)}`;
}

export interface ViewProps {
  nodes: FlameNode[];
  /** What is zoomed into. */
  focus: FlameNode;
  pick: (node: FlameNode, zooms: boolean) => void;
}

/** As shares of the width. Those above the focus fill it. */
function extentOf(node: FlameNode, focus: FlameNode): [number, number] {
  const whole = focus.total_percent ?? 1;
  return node.depth <= focus.depth ? [0, 1] : [(node.left - focus.left) / whole, (node.total_percent ?? 0) / whole];
}

function paintFlames(context: Context, width: number, { nodes, focus }: ViewProps): void {
  const isSearching = nodes[0]?.matches !== null;
  for (const node of nodes) {
    const [x = 0, size = 0] = extentOf(node, focus).map((share) => share * width);
    const y = node.depth * ROW_HEIGHT;
    context.globalAlpha = node.depth < focus.depth || (isSearching && !node.matches) ? 0.35 : 1;
    fillBox(context, cssColour(node.colour), x, y, size > 3 ? size - 1 : size, ROW_HEIGHT - 1);
    if (size < 24) continue;
    context.fillStyle = context.globalAlpha < 1 ? theme.get().text : STRAP_TEXT;
    context.globalAlpha = 1;
    context.font = `${node.is_inlined ? "italic " : ""}${FONT}`;
    writeWithin(context, node.name, x + 4, y + ROW_HEIGHT / 2, size - 7);
  }
}

export function Flames(props: ViewProps & { hovered: Value<FlameNode | null> }): JSX.Element {
  const { nodes, focus, pick, hovered } = props;
  const shown = useMemo(() => new Value<ViewProps>(props), []);
  useLayoutEffect(() => shown.set(props), [nodes, focus]);
  const canvas = useCanvas((context, width) => paintFlames(context, width, shown.get()), [shown]);
  const nodeAt = (event: MouseEvent): FlameNode | undefined => {
    const [x, depth] = [event.offsetX / (canvas.current?.clientWidth ?? 1), Math.floor(event.offsetY / ROW_HEIGHT)];
    return nodes.find((node) => {
      const [left, size] = extentOf(node, focus);
      return node.depth === depth && x >= left && x < left + size;
    });
  };
  const rows = Math.min(
    nodes.reduce((most, node) => Math.max(most, node.depth + 1), 1),
    MAX_ROWS,
  );
  return (
    <canvas
      ref={canvas}
      class="flames"
      aria-label="Flame graph"
      style={{ height: px(rows * ROW_HEIGHT) }}
      onPointerMove={(event) => hovered.set(nodeAt(event) ?? null)}
      onPointerLeave={() => hovered.set(null)}
      onClick={(event) => {
        const node = nodeAt(event);
        if (node) pick(node, true);
      }}
    />
  );
}

export function Status({
  hovered,
  root,
  hint,
}: {
  hovered: Value<FlameNode | null>;
  root?: FlameNode;
  hint?: string;
}): JSX.Element {
  const node = useValue(hovered);
  const matched =
    typeof root?.matches === "number"
      ? `${root.matches.toFixed(1)}% of the ${root.total_ns === null ? "samples match" : "time matches"}`
      : hint;
  return (
    <span class="status faint" role="status">
      {node ? describe(node) : matched}
    </span>
  );
}
