// The nodes of a flame graph as a table.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Column } from "./api";
import { formatAmount, pathTo, type FlameNode, type ViewProps } from "./Flames";
import { moveFocus } from "./focus";
import { formatCell, px } from "./format";
import { ariaSort, SortButton, type Sorting } from "./SortButton";

const LEVELS_OPEN = 12;

type Figure = "total_percent" | "self_percent" | "total_ns" | "total_samples" | "before" | "after";

/** The heading of each figure that the tree has. */
function figuresOf({ total_ns: time, total_samples: count, before }: FlameNode): [Figure, string][] {
  const figures: [Figure, string | false][] = [
    ["total_percent", "total"],
    ["self_percent", "self"],
    ["total_ns", time !== null && before === null && "time"],
    ["total_samples", count !== null && (time === null ? "samples" : "count")],
    ["before", before !== null && "before"],
    ["after", before !== null && "after"],
  ];
  return figures.filter((figure): figure is [Figure, string] => figure[1] !== false);
}

function formatFigure(node: FlameNode, figure: Figure): string {
  if (figure === "before" || figure === "after") return formatAmount(node, node[figure] ?? 0);
  if (figure === "self_percent" && !node[figure]) return "";
  return formatCell(
    0n,
    node[figure],
    figure === "total_ns" ? "duration" : figure === "total_samples" ? "count" : "percent",
  );
}

/** The way down to the focus, and from there to the matches of a search or else along the widest path. */
function openAtFirst(nodes: FlameNode[], focus: FlameNode): Set<FlameNode> {
  const open = new Set(nodes.slice(0, focus.depth + 1));
  if (nodes[0]?.matches !== null) {
    for (const node of nodes) if (node.parent && open.has(node.parent) && !node.matches) open.add(node);
    return open;
  }
  for (let node = focus; node.children.length && node.depth + 1 < focus.depth + LEVELS_OPEN; open.add(node))
    node = node.children.reduce((a, b) => ((b.total_percent ?? 0) > (a.total_percent ?? 0) ? b : a));
  return open;
}

export function CallTree({
  nodes,
  focus,
  pick,
  columns,
  ...sorting
}: ViewProps & Sorting & { columns: Column[] }): JSX.Element {
  const [flipped, setFlipped] = useState<ReadonlyMap<string, boolean>>(new Map());
  const rows: { node: FlameNode; key: string; isOpen: boolean }[] = [];
  const [atFirst, opened] = [openAtFirst(nodes, focus), new Set<FlameNode | null>([null])];
  for (const node of nodes) {
    if (!opened.has(node.parent)) continue;
    const key = pathTo(node).join();
    const isOpen = flipped.get(key) ?? atFirst.has(node);
    if (isOpen) opened.add(node);
    rows.push({ node, key, isOpen });
  }
  const figures = figuresOf(focus);
  const heading = (column: string, title: string): JSX.Element => {
    const place = columns.findIndex(({ name }) => name === column) + 1;
    return (
      <th key={column} class={column === "name" ? "" : "right"} aria-sort={ariaSort(sorting.sort, place)}>
        <SortButton {...sorting} place={place} descends={column !== "name"}>
          {title}
        </SortButton>
      </th>
    );
  };
  return (
    <table class="leads call-tree" aria-label="Call tree">
      <thead>
        <tr>
          {figures.map(([column, title]) => heading(column, title))}
          {heading("name", focus.total_ns !== null && focus.total_samples !== null ? "slice" : "function")}
        </tr>
      </thead>
      <tbody onKeyDown={(event) => moveFocus(event, "tr")}>
        {rows.map(({ node, key, isOpen }) => (
          <tr
            key={key}
            tabIndex={node.depth ? -1 : 0}
            onKeyDown={(event) => {
              if (event.key !== "ArrowRight") return;
              event.preventDefault();
              pick(node, true);
            }}
            aria-expanded={node.children.length ? isOpen : undefined}
            aria-selected={node.depth > 0 && node.matches === 1}
            onClick={() => {
              setFlipped(new Map(flipped).set(key, !isOpen));
              pick(node, false);
            }}
            onDblClick={() => pick(node, true)}
          >
            {figures.map(([figure]) => (
              <td key={figure} class="right">
                {formatFigure(node, figure)}
              </td>
            ))}
            <td class="branch" style={{ paddingLeft: px(8 + 10 * node.depth) }}>
              {node.name} <span class="faint">{node.is_inlined ? "inlined" : node.binary}</span>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
