// The script of an exported page, which has the data that src/serve/page.c put in it and no server.
import { render, type JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Cell, Table } from "./api";
import { Flames, link, Status, type FlameNode } from "./Flames";
import { formatNumber } from "./format";
import { Grid } from "./Grid";
import { Summary } from "./Summary";
import { titleOf } from "./tabs";
import { shownStartOf } from "./trace";
import { Value } from "./value";

interface Section {
  title: string;
  summary?: Table;
  table?: Table;
  flames?: Table;
  picture?: string;
}

const data = JSON.parse(document.getElementById("data")?.textContent ?? "") as {
  start: string;
  warnings: Table;
  sections: Section[];
};

function compare(a: Cell, b: Cell, direction: number): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b)));
}

function SortedTable({ title, table }: { title: string; table: Table }): JSX.Element {
  const [sort, setSort] = useState(0);
  const column = Math.abs(sort) - 1;
  const by = (at: number, a: Cell[], b: Cell[]): number => compare(a[at] ?? null, b[at] ?? null, Math.sign(sort));
  const rows = [...table.rows].sort((a, b) => by(column, a, b) || by(table.columns[column]?.twin ?? column, a, b));
  return (
    <>
      <div class="report">
        <Grid label={title} table={{ ...table, rows }} start={shownStartOf(data.start)} sort={sort} onSort={setSort} />
      </div>
      {table.total > rows.length && (
        <p class="empty">
          The first {formatNumber(rows.length)} of {formatNumber(table.total)} rows.
        </p>
      )}
    </>
  );
}

function isAbove(node: FlameNode, other: FlameNode | null): boolean {
  while (other && other.depth > node.depth) other = other.parent;
  return other === node;
}

function ZoomedFlames({ table }: { table: Table }): JSX.Element | undefined {
  const [all, hovered] = useMemo(() => [link(table), new Value<FlameNode | null>(null)], []);
  const [focus, setFocus] = useState(all[0]);
  const nodes = useMemo(() => all.filter((node) => focus && (isAbove(node, focus) || isAbove(focus, node))), [focus]);
  return (
    focus && (
      <>
        <div class="tools">
          <Status hovered={hovered} root={all[0]} hint="A click zooms in, and one on the top row out." />
        </div>
        <div class="report">
          <Flames nodes={nodes} focus={focus} pick={setFocus} hovered={hovered} />
        </div>
      </>
    )
  );
}

function hasContents({ summary, table, flames, picture }: Section): boolean {
  return Boolean(picture ?? (summary ?? table)?.total ?? (flames?.rows.length ?? 0) > 1);
}

const sections = data.sections.filter(hasContents);

render(
  <>
    <header>
      <h1>{document.title}</h1>
      {sections.map(({ title }, i) => (
        <a key={i} href={`#part${i}`}>
          {titleOf(title)}
        </a>
      ))}
    </header>
    {data.warnings.rows.map((cells, i) => (
      <div key={i} class="notice">
        {cells.at(-1)}
      </div>
    ))}
    {sections.map(({ title, summary, table, flames, picture }, i) => (
      <section key={i} id={`part${i}`} aria-label={titleOf(title)}>
        <h2>{titleOf(title)}</h2>
        {summary && <Summary table={summary} />}
        {table && <SortedTable title={title} table={table} />}
        {flames && <ZoomedFlames table={flames} />}
        {picture && <img alt={title} src={URL.createObjectURL(new Blob([picture], { type: "image/svg+xml" }))} />}
      </section>
    ))}
  </>,
  document.body,
);
