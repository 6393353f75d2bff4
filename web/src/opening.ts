// Waiting for an import, and opening the files that are dropped on the page.
import { getJson, inBackground, request } from "./api";
import { isSavedView, loadView } from "./history";
import type { Session } from "./session";
import { Value } from "./value";

export const progress = new Value<{ text: string; percent?: number } | null>(null);

export async function awaitImport(call: string, title: string): Promise<void> {
  for (;;) {
    const { isOpen, percent } = await getJson<{ isOpen: boolean; percent: number }>(call);
    if (isOpen) return;
    progress.set(percent < 99 ? { text: `Reading ${title}`, percent } : { text: `Building the timeline of ${title}` });
  }
}

/** Traces open on one timeline. That gets an address of its own, so going back leads to this one. */
async function openFiles(session: Session | null, files: File[]): Promise<void> {
  const [first] = files;
  if (!first) return;
  if (session && files.length === 1 && (await isSavedView(first))) return loadView(session, first);
  const title = files.length === 1 ? first.name : `${files.length} files`;
  const lists = { names: files.map(({ name }) => name).join("/"), sizes: files.map(({ size }) => size).join("/") };
  try {
    progress.set({ text: `Sending ${title} to weft` });
    const address = (await (await request("open", lists, { method: "POST", body: new Blob(files) })).json()) as string;
    await awaitImport(`${address}api/status`, title);
    location.assign(address);
  } finally {
    progress.set(null);
  }
}

export function chooseFile(session: Session): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => inBackground(openFiles(session, [...(input.files ?? [])]));
  input.click();
}

export function acceptDrops(session: () => Session | null): void {
  const mark = (isOver: boolean): boolean => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (mark(event.dataTransfer?.types.includes("Files") ?? false)) event.preventDefault();
  });
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    mark(false);
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    inBackground(openFiles(session(), [...event.dataTransfer.files]));
  });
}
