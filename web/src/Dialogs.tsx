// The one dialog that may be open.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { commandGroups, trackCommands } from "./commands";
import { EventTrackForm } from "./EventTrackForm";
import { px } from "./format";
import { CommandList, Palette } from "./Palette";
import type { Dialog, Session } from "./session";
import { useValue } from "./value";

const MENU_HEIGHT = 310;

const GESTURES: Record<string, [string, string][]> = {
  Moving: [
    ["Wheel, W, S", "Zoom at the pointer"],
    ["Drag, A, D", "Pan"],
    ["Shift+wheel", "Scroll the tracks"],
  ],
  Marking: [
    ["Click", "Details, the waker, flows"],
    ["Double click", "Zoom to it"],
    ["Shift+drag", "Select a range; or drag in the ruler"],
    ["Ctrl+drag", "The same, on those tracks alone"],
  ],
  Tracks: [["Drag a name", "Move it; its lower edge resizes it"]],
};

function Help({ session }: { session: Session }): JSX.Element {
  return (
    <>
      <div class="sheet" tabIndex={0} autofocus>
        {Object.entries(commandGroups(session)).map(([group, commands]) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {[...(GESTURES[group] ?? []), ...commands.map(({ key, title }) => [key, title])].flatMap(
                ([key, title]) =>
                  key
                    ? [
                        <dt key={key}>
                          <kbd>{key}</kbd>
                        </dt>,
                        <dd key={title}>{title}</dd>,
                      ]
                    : [],
              )}
            </dl>
          </section>
        ))}
      </div>
      <p class="faint">
        A CPU has the colour of the thread on it, and a thread the colour of its CPU. A strap's height is the busy share
        of that pixel; the ticks above it are events.
      </p>
    </>
  );
}

function Modal({ session, dialog }: { session: Session; dialog: Dialog }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const close = (): void => {
    element.current?.close();
    session.dialog.set(null);
  };
  useLayoutEffect(() => element.current?.showModal(), []);
  const { kind } = dialog;
  return (
    <dialog
      ref={element}
      class={kind.replace(" ", "-")}
      aria-label={
        { help: "Keys", palette: "Commands", "track menu": "Track", counter: "New counter", delay: "New delays" }[kind]
      }
      style={
        "x" in dialog ? { margin: 0, left: px(dialog.x), top: px(Math.min(dialog.y, innerHeight - MENU_HEIGHT)) } : {}
      }
      onCancel={close}
      onPointerDown={(event) => event.target === event.currentTarget && close()}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (kind === "help" && event.key === "?") close();
      }}
    >
      <div>
        {kind === "help" && <Help session={session} />}
        {kind === "palette" && <Palette session={session} close={close} />}
        {kind === "track menu" && <CommandList commands={trackCommands(session)} close={close} />}
        {(dialog.kind === "counter" || dialog.kind === "delay") && (
          <EventTrackForm session={session} {...dialog} kind={dialog.kind} close={close} />
        )}
      </div>
    </dialog>
  );
}

export function Dialogs({ session }: { session: Session }): JSX.Element | null {
  const dialog = useValue(session.dialog);
  return dialog && <Modal key={dialog} session={session} dialog={dialog} />;
}
