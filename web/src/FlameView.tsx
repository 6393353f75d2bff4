// The stacks of the chosen samples, or the slices, as a flame graph or as a call tree.
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Parameters } from "./api";
import { CallTree } from "./CallTree";
import { Flames, link, pathTo, Status, type FlameNode } from "./Flames";
import { sentence } from "./format";
import { Segments } from "./Segments";
import type { Session } from "./session";
import { ExportButtons } from "./TableView";
import { useSamples, useScope, useTable } from "./useTable";
import { useValue, Value } from "./value";

const WHY_EMPTY = {
  samples: "no samples in this range",
  slices: "no slices in this range",
  wall: "no time in this range",
  "off-cpu": "no time off the CPU in this range",
  diff: "the traces have no stacks or slices to compare; Tables has what changed",
};

const AT_FIRST = { isTree: false, isBottomUp: false, search: "", path: "", zoomedIn: "" };

interface Props {
  session: Session;
  of: keyof typeof WHY_EMPTY;
  /** What narrows it further. */
  scope?: Parameters;
  tools?: ComponentChildren;
  hint?: string;
}

export function FlameView({ session, of, scope, tools, hint }: Props): JSX.Element {
  const hovered = useMemo(() => new Value<FlameNode | null>(null), []);
  const kept = session.store.keep(`flame ${of}`, AT_FIRST);
  const { isTree, isBottomUp, search, ...zoom } = useValue(kept);
  const change = (changes: Partial<typeof AT_FIRST>): void => kept.set({ ...kept.get(), ...changes });
  const sorting = session.store.keep(`tree ${of}`, 0);
  const sort = useValue(sorting);
  const samples = useSamples(session);
  const tree = { of, ...(of === "samples" ? samples : scope), "bottom-up": Number(isBottomUp) };
  // A path means nothing in another tree.
  const zoomedIn = Object.values(tree).join();
  const path = zoom.zoomedIn === zoomedIn ? zoom.path : "";
  const parameters = { ...useScope(session), ...tree, search, path, ...(isTree && { tree: 1, sort }) };
  const table = useTable("flame", parameters);
  const nodes = useMemo(() => (table ? link(table) : []), [table]);
  // The reply holds nothing beside the path, so the focus is that far down it.
  const focus = nodes[Math.min(table?.asked.path ? String(table.asked.path).split(",").length : 0, nodes.length - 1)];
  const pick = (node: FlameNode, zooms: boolean): void => {
    session.profile.inspected.set(
      node.function_id === null || of !== "samples" ? null : { id: node.function_id, name: node.name },
    );
    if (zooms) change({ path: pathTo(node).join(), zoomedIn });
  };
  const isEmpty = table && (nodes[0]?.total_percent ?? null) === null;
  return (
    <>
      <div class="tools wrapping">
        {tools}
        <Segments
          options={[
            [false, "Graph"],
            [true, "Tree"],
          ]}
          chosen={isTree}
          choose={(chosen) => change({ isTree: chosen })}
        />
        {of !== "diff" && (
          <Segments
            options={[
              [false, "Top-down"],
              [true, "Bottom-up"],
            ]}
            chosen={isBottomUp}
            choose={(chosen) => change({ isBottomUp: chosen })}
          />
        )}
        <input
          type="search"
          placeholder={of === "slices" ? "Search names" : "Search functions"}
          value={search}
          onInput={(event) => change({ search: event.currentTarget.value })}
        />
        {path && <button onClick={() => change({ path: "", zoomedIn: "" })}>Zoom out</button>}
        <Status hovered={hovered} root={nodes[0]} hint={of === "diff" && (isTree || isEmpty) ? undefined : hint} />
        {isTree && <ExportButtons session={session} label="Call tree" call="flame" parameters={parameters} />}
      </div>
      <div class="report">
        {!table && <p class="empty">Working…</p>}
        {isEmpty && <p class="empty">{sentence(table.note ?? WHY_EMPTY[of])}</p>}
        {focus &&
          !isEmpty &&
          (table?.asked.tree ? (
            <CallTree
              nodes={nodes}
              focus={focus}
              pick={pick}
              columns={table.columns}
              sort={sort}
              onSort={(next) => sorting.set(next)}
            />
          ) : (
            <Flames nodes={nodes} focus={focus} pick={pick} hovered={hovered} />
          ))}
      </div>
    </>
  );
}
