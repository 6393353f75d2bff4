// Every command, once: for the keys, the palette, a track's menu and the sheet of keys.
import {
  addNote,
  betweenMarkers,
  clearSomething,
  frameSelection,
  moveTrack,
  pickBeside,
  placeMarker,
  searchTrace,
} from "./actions";
import { inBackground, message } from "./api";
import { focusOn } from "./focus";
import { saveView } from "./history";
import { chooseFile } from "./opening";
import type { Track } from "./outline";
import type { Session } from "./session";
import { otherTheme } from "./theme";

export interface Command {
  title: string;
  key?: string;
  /** Missing where it does not apply just now. */
  run?: (() => unknown) | false | null;
}

export function runCommand({ run }: Command): void {
  if (run) inBackground(Promise.resolve(run()));
}

const RESIZE_STEP = 1.4;

export function trackCommands(session: Session): Command[] {
  const { tracks } = session;
  const track = tracks.find(tracks.current.get());
  const on = (run: (track: Track) => unknown, applies = true): Command["run"] => track && applies && (() => run(track));
  const is = (list: "pinned" | "hidden" | "limited"): boolean => tracks[list].get().includes(track?.id ?? "");
  const [isRow, isAdded] = [Boolean(track?.key), Boolean(track?.isAdded)];
  return [
    { title: `${is("pinned") ? "Unpin" : "Pin"} the track`, key: "P", run: on((own) => tracks.toggle("pinned", own)) },
    {
      title: "Collapse or expand it",
      key: "C",
      run: on((own) => tracks.fold(own), Boolean(track?.hasInside)),
    },
    { title: is("hidden") ? "Show it again" : "Hide it", key: "H", run: on((own) => tracks.toggle("hidden", own)) },
    {
      title: is("limited") ? "Stop limiting the reports to it" : "Limit the reports to it",
      key: "X",
      run: on((own) => tracks.toggle("limited", own), !isAdded),
    },
    { title: "Move it up", key: "Shift+↑", run: on((own) => moveTrack(session, own, -1)) },
    { title: "Move it down", key: "Shift+↓", run: on((own) => moveTrack(session, own, 1)) },
    { title: "Make it taller", key: "+", run: on((own) => tracks.resize(own, RESIZE_STEP)) },
    { title: "Make it shorter", key: "-", run: on((own) => tracks.resize(own, 1 / RESIZE_STEP)) },
    { title: "Select the next thing on it", key: "→", run: on((own) => pickBeside(session, own, "1"), isRow) },
    { title: "Select the previous thing on it", key: "←", run: on((own) => pickBeside(session, own, "-1"), isRow) },
    { title: "Remove it", run: on((own) => tracks.remove(own), Boolean(track?.id.startsWith("@"))) },
  ];
}

function movingCommands(session: Session): Command[] {
  const zoom = (factor: number) => () => session.zoom(factor, session.size.get().width / 2);
  return [
    { title: "Show the whole trace", key: "0", run: () => session.show(session.whole) },
    { title: "Zoom to the selection", key: "F", run: () => frameSelection(session) },
    { title: "Zoom in", run: zoom(0.5) },
    { title: "Zoom out", run: zoom(2) },
    { title: "Go back", key: "[", run: () => history.back() },
    { title: "Go forward", key: "]", run: () => history.forward() },
    { title: "Search the events or slices", key: "/", run: () => searchTrace(session) },
  ];
}

function markingCommands(session: Session): Command[] {
  return [
    { title: "Put marker A", key: "Shift+A", run: () => placeMarker(session, "A") },
    { title: "Put marker B", key: "Shift+B", run: () => placeMarker(session, "B") },
    {
      title: "Select from A to B, or what is in view",
      key: "R",
      run: () => session.selectRange(betweenMarkers(session) ?? session.view.get()),
    },
    { title: "Add a note", key: "M", run: () => addNote(session) },
    { title: "Clear the selection, then the markers", key: "Escape", run: () => clearSomething(session) },
  ];
}

function arrangingCommands(session: Session): Command[] {
  const { tracks, dialog } = session;
  const hasEvents = session.trace.eventTypes.length > 0;
  return [
    { title: "Find a track", key: "T", run: () => focusOn("#track-search") },
    { title: "Go to the track below", key: "↓", run: () => tracks.step(1) },
    { title: "Go to the track above", key: "↑", run: () => tracks.step(-1) },
    { title: "Collapse all tracks", run: () => tracks.foldAll("folded") },
    { title: "Expand all tracks", run: () => tracks.foldAll("open") },
    { title: "Show the hidden tracks", run: tracks.hidden.get().length > 0 && (() => tracks.hidden.set([])) },
    { title: "Arrange the tracks as at first", run: () => tracks.reset() },
    { title: "Add a counter track from an event's field", run: hasEvents && (() => dialog.set({ kind: "counter" })) },
    { title: "Add a track of the delays between two events", run: hasEvents && (() => dialog.set({ kind: "delay" })) },
  ];
}

function pageCommands(session: Session): Command[] {
  const copyAddress = async (): Promise<void> => {
    await navigator.clipboard.writeText(location.href);
    message.set({ text: "copied", isFailure: false });
  };
  return [
    {
      title: "Find a command, a tab, a track or a time",
      key: "Ctrl+K",
      run: () => session.dialog.set({ kind: "palette" }),
    },
    { title: "Go to the panel", key: "G", run: () => focusOn("[role=tab][aria-selected=true]") },
    { title: "Open traces or a saved view", key: "Ctrl+O", run: () => chooseFile(session) },
    { title: "Save this view, with its notes", key: "Ctrl+S", run: () => saveView(session) },
    { title: "Copy the address of this view", run: copyAddress },
    { title: `Use the ${otherTheme()} theme`, run: () => session.theme.set(otherTheme()) },
    { title: "Show the keys", key: "?", run: () => session.dialog.set({ kind: "help" }) },
  ];
}

export function commandGroups(session: Session): Record<string, Command[]> {
  return {
    Page: pageCommands(session),
    Moving: movingCommands(session),
    Marking: markingCommands(session),
    Tracks: [...arrangingCommands(session), ...trackCommands(session)],
  };
}
