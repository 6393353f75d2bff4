// The state in the address, in the browser's history, and in a file.
import { saveFile } from "./files";
import type { Session } from "./session";
import type { State } from "./store";

/** What going back brings back. Notes, and how the tracks are arranged, stay as they are. */
const PLACE = ["view", "scroll", "range", "limited", "picked", "tab"];
/** Moves that follow each other more closely are one step back. */
const PAUSE_MS = 600;
/** Browsers refuse many more changes of the address. */
const LEAST_INTERVAL_MS = 150;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function addressOf(state: State): string {
  return `#${new URLSearchParams(Object.entries(state).map(([name, value]) => [name, JSON.stringify(value)])).toString()}`;
}

function stateInAddress(): State {
  return Object.fromEntries(
    [...new URLSearchParams(location.hash.slice(1))].map(([name, text]) => [name, parse(text)]),
  );
}

export function followHistory(session: Session): void {
  const { store } = session;
  let [lastMove, timer, isStep, isBehind, isRestoring] = [-Infinity, 0, false, false, false];

  /** The mark of the entries that share their notes and arrangement. An address that was typed starts another visit. */
  let visit: unknown = history.state ?? Math.random();

  function write(): void {
    timer = isBehind ? setTimeout(write, LEAST_INTERVAL_MS) : 0;
    if (!isBehind) return;
    if (isStep && !history.state) history.replaceState(visit, "");
    history[isStep ? "pushState" : "replaceState"](visit, "", addressOf(store.snapshot()));
    isStep = isBehind = false;
  }

  function restore(names?: string[]): void {
    isRestoring = true;
    session.restore(stateInAddress(), names);
    isRestoring = isStep = false;
    lastMove = -Infinity;
    // A change of the address keeps the browser busy, just when the first picture is due.
    isBehind = addressOf(store.snapshot()) !== (location.hash || "#");
    timer ||= setTimeout(write);
  }

  // A reload may come before the last change is in the address.
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const latest = navigation?.type === "reload" && sessionStorage.getItem(location.pathname);
  if (latest) history.replaceState(visit, "", latest);
  // After a crash, the address is newer than any such copy.
  const forget = (): void => sessionStorage.removeItem(location.pathname);
  forget();
  addEventListener("pageshow", forget);
  addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, addressOf(store.snapshot())));
  restore();
  addEventListener("popstate", (event) => {
    const names = event.state === visit ? PLACE : undefined;
    visit = event.state ?? Math.random();
    restore(names);
  });
  store.changed.watch(() => {
    const { name } = store.changed.get();
    if (!isRestoring && name !== "scroll" && PLACE.includes(name)) {
      isStep ||= performance.now() - lastMove > PAUSE_MS;
      lastMove = performance.now();
    }
    isBehind = true;
    timer ||= setTimeout(write);
  });
}

interface SavedView {
  weftView: { title: string; start: string; duration: number };
  state: State;
}

export function saveView({ trace, store }: Session): void {
  const saved: SavedView = {
    weftView: { title: trace.title, start: String(trace.start), duration: trace.duration },
    state: store.snapshot(),
  };
  saveFile(`${trace.title}.view.json`, new Blob([JSON.stringify(saved, null, 1)]));
}

export async function isSavedView(file: File): Promise<boolean> {
  return /^\s*\{\s*"weftView"/.test(await file.slice(0, 100).text());
}

export async function loadView(session: Session, file: File): Promise<void> {
  const { weftView, state } = (parse(await file.text()) ?? {}) as Partial<SavedView>;
  if (!weftView || !state) throw new Error(`${file.name} is damaged`);
  if (weftView.start !== String(session.trace.start) || weftView.duration !== session.trace.duration)
    throw new Error(`${file.name} is a view of another trace; open ${weftView.title} first`);
  session.restore(state);
}
