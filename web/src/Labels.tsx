// The names of the tracks, by which they are also pinned, moved, resized and collapsed.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { followDrag } from "./drag";
import { EVERYTHING } from "./choice";
import { ChoiceMenu, listed } from "./ChoiceMenu";
import { cssColour, px } from "./format";
import type { Row } from "./layout";
import { IS_HEAT, type Track } from "./outline";
import type { Session } from "./session";
import { isStackRow } from "./stacks";
import { useValue } from "./value";

/** Rows this close to the view are there already when it scrolls. */
export const OVERSCAN = 80;
const LOWEST_LABEL = 12;

function TickList({ session, row }: { session: Session; row: string }): JSX.Element {
  const layers = useValue(session.stacks).get(row)?.layers ?? [];
  const choices = useValue(session.stackChoices);
  return (
    <ChoiceMenu
      title="Show"
      items={listed(layers.map(({ name, colour }, id) => ({ id, name, colour, detail: "" })).reverse())}
      choice={choices[row] ?? EVERYTHING}
      onChange={(choice) => session.stackChoices.set({ ...choices, [row]: choice })}
    />
  );
}

interface Props {
  session: Session;
  row: Row;
  /** Within the element that holds it. */
  top: number;
  /** The peer whose place a dragged track would take. */
  target?: Track;
  setTarget: (track?: Track) => void;
}

function dragLabel({ session, row, setTarget }: Props, down: PointerEvent): void {
  const { tracks } = session;
  const { track } = row;
  if (down.button || (down.target as Element).closest("button, input, .menu")) return;
  let y = row.top + down.clientY - (down.currentTarget as Element).getBoundingClientRect().top;
  let target: Track | undefined;
  tracks.current.set(track.id);
  if ((down.target as Element).matches(".grip")) {
    let { height } = row;
    return followDrag(down, {
      move: (_x, _dx, dy) => tracks.resize(track, 1 / (height / (height = Math.max(height + dy, LOWEST_LABEL)))),
    });
  }
  followDrag(down, {
    move(_x, _dx, dy) {
      target = session.rowAt((y += dy))?.track;
      while (target && !tracks.arePeers(track, target)) target = tracks.parentOf(target);
      setTarget(target);
    },
    end() {
      setTarget();
      tracks.move(track, target ?? track);
    },
    click: () => track.key === null && tracks.fold(track),
  });
}

function RowLabel(props: Props): JSX.Element | null {
  const { session, row, top, target } = props;
  const { tracks } = session;
  const { info, track } = row;
  const outline = tracks.outline.get();
  const isCurrent = tracks.current.get() === track.id;
  // Of the thin lines of a heat map, only as many are named as there is room for.
  const lines = Math.ceil(LOWEST_LABEL / row.height);
  if (info.name === null || (!isCurrent && lines > 1 && Math.round(row.offset / row.height) % (2 * lines) !== 0))
    return null;
  const key = row.key ?? "";
  const isPinned = tracks.pinned.get().includes(track.id);
  const isMinor = /^[nbre]/.test(key) || (key.startsWith("l") && info.colour === null);
  const classes = {
    label: true,
    heading: !key,
    minor: isMinor && row.level > 0,
    first: !row.level,
    current: isCurrent,
    target: target?.id === track.id,
    unshown: tracks.hidden.get().includes(track.id),
  };
  const openMenu = (event: MouseEvent): void => {
    event.preventDefault();
    tracks.current.set(track.id);
    session.dialog.set({ kind: "track menu", x: event.clientX, y: event.clientY });
  };
  return (
    <div
      class={Object.entries(classes)
        .flatMap(([name, holds]) => (holds ? name : []))
        .join(" ")}
      style={{ top: px(top), height: px(Math.max(row.height, LOWEST_LABEL)), paddingLeft: px(2 + 12 * row.level) }}
      data-row={row.key ?? undefined}
      onPointerDown={(down) => dragLabel(props, down)}
      onContextMenu={openMenu}
    >
      <button
        class="fold"
        tabIndex={-1}
        aria-label={`Collapse ${info.name}`}
        aria-expanded={!tracks.isFolded(track)}
        disabled={!track.hasInside}
        onClick={() => tracks.fold(track)}
      />
      {tracks.limited.get().length > 0 && !track.isAdded && (
        <input
          type="checkbox"
          tabIndex={-1}
          aria-label={`Count ${info.name}`}
          checked={tracks.limited.get().includes(track.id)}
          onChange={() => tracks.toggle("limited", track)}
        />
      )}
      {!isMinor && info.colour !== null && <i class="swatch" style={{ background: cssColour(info.colour) }} />}
      <span class="name" title={info.name}>
        {info.name}
      </span>
      <span class="number">
        {info.number ?? (isPinned && outline.is(IS_HEAT, track.parent) ? outline.caption(track.parent).name : "")}
      </span>
      {info.busy_percent !== null && <span class="busy">{info.busy_percent.toFixed(1)}%</span>}
      {isStackRow(key) && <TickList session={session} row={key} />}
      <span class="handles">
        <button
          class="pin"
          tabIndex={-1}
          title="Pin (P)"
          aria-label={`Pin ${info.name}`}
          aria-pressed={isPinned}
          onClick={() => tracks.toggle("pinned", track)}
        />
        <button class="link" tabIndex={-1} aria-label={`Menu of ${info.name}`} onClick={openMenu}>
          ⋯
        </button>
      </span>
      {track.id.startsWith("@") && (
        <button class="link" aria-label={`Remove ${info.name}`} onClick={() => tracks.remove(track)}>
          ×
        </button>
      )}
      {key && <span class="grip" />}
    </div>
  );
}

export function Labels({ session }: { session: Session }): JSX.Element {
  const { tracks } = session;
  const [layout, scrollTop, { height }] = [useValue(tracks.layout), useValue(tracks.scrollTop), useValue(session.size)];
  const [target, setTarget] = useState<Track>();
  useValue(tracks.current);
  useValue(tracks.limited);
  useValue(tracks.captioned);
  const scrolling = layout.scrolling(height);
  const label = (row: Row): JSX.Element => (
    <RowLabel
      key={row.index}
      session={session}
      row={row}
      top={row.top + (row.isFixed ? 0 : Math.round(scrollTop * scrolling.ratio))}
      target={target}
      setTarget={setTarget}
    />
  );
  return (
    <div class="labels" style={{ height: px(scrolling.height) }}>
      <div class="pinned" hidden={!layout.pinnedHeight} style={{ height: px(layout.pinnedHeight) }}>
        {layout.fixedRows().map(label)}
      </div>
      {layout.rowsBetween(-OVERSCAN, height + OVERSCAN).map(label)}
      {!layout.count && (
        <p class="empty">{tracks.search.get() ? "No track has that name." : "There are no tracks to show."}</p>
      )}
    </div>
  );
}
