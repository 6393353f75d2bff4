// Commands, tabs, tracks, notes and times, found by typing.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { commandGroups, runCommand, type Command } from "./commands";
import { parseTime } from "./format";
import { NO_ROW } from "./outline";
import type { Session } from "./session";
import { tabsOf, titleOf } from "./tabs";
import { useLatest } from "./useLatest";

const MOST_TRACKS = 30;

export function CommandList(props: {
  commands: Command[];
  close: () => void;
  children?: ComponentChildren;
}): JSX.Element {
  const commands = props.commands.filter(({ run }) => run);
  const [current, setCurrent] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  const choose = (command: Command | undefined): void => {
    props.close();
    if (command) runCommand(command);
  };
  useLayoutEffect(() => list.current?.children[current]?.scrollIntoView({ block: "nearest" }), [current]);
  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: commands.length - 1, Enter: 0 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    if (event.key === "Enter") choose(commands[current]);
    else setCurrent((current + step) % commands.length || 0);
  }
  return (
    <div onKeyDown={onKeyDown} onInput={() => setCurrent(0)}>
      {props.children}
      <ul class="commands" role="listbox" ref={list} tabIndex={0}>
        {commands.map((command, i) => (
          <li
            key={i}
            role="option"
            aria-selected={i === current}
            onPointerMove={() => setCurrent(i)}
            onClick={() => choose(command)}
          >
            <span class="name">{command.title}</span>
            {command.key && <kbd>{command.key}</kbd>}
          </li>
        ))}
      </ul>
      {!commands.length && <p class="empty">Nothing is called that.</p>}
    </div>
  );
}

async function findTracks({ tracks }: Session, search: string): Promise<Command[]> {
  if (!search) return [];
  const outline = tracks.outline.get();
  const found = await outline.search(search);
  const first = outline
    .filter((index) => found[index], 0, outline.count, MOST_TRACKS)
    .map((index) => outline.track(index));
  await outline.loadCaptions(first.flatMap(({ index, parent }) => (parent === NO_ROW ? index : [index, parent])));
  return first.map(({ id, index, parent }) => {
    const { name, number } = outline.caption(index);
    const above = parent === NO_ROW ? "" : `${outline.caption(parent).name} › `;
    return { title: `Go to ${above}${name} ${number ?? ""}`, run: () => tracks.reveal(id) };
  });
}

/** While the server searches, one entry stands for the first match, so that Enter need not wait. */
function useTracks(session: Session, search: string): Command[] {
  const answer = useLatest(search, async () => ({ search, commands: await findTracks(session, search) }));
  const goToFirst = async (): Promise<void> => runCommand((await findTracks(session, search))[0] ?? { title: "" });
  return answer?.search === search ? answer.commands : [{ title: `Go to ${search}…`, run: search !== "" && goToFirst }];
}

export function Palette({ session, close }: { session: Session; close: () => void }): JSX.Element {
  const [text, setText] = useState("");
  const search = text.trim().toLowerCase();
  const time = parseTime(session.trace.start, search);
  const goToTime = (at: number): void => {
    session.setMarker("A", at);
    session.bringIntoView(at);
  };
  const named: Command[] = [
    ...tabsOf(session.trace).map((tab) => ({ title: `Show ${titleOf(tab)}`, run: () => session.tab.set(tab) })),
    ...Object.values(commandGroups(session))
      .flat()
      .filter(({ key }) => key !== "Ctrl+K"),
    ...session.notes.get().map((note) => ({ title: `Note: ${note.text}`, run: () => session.frame(note) })),
  ];
  const commands = [
    { title: `Put marker A at ${search}`, run: time !== null && (() => goToTime(time)) },
    ...named.filter(({ title }) => search.split(" ").every((word) => title.toLowerCase().includes(word))),
    ...useTracks(session, search),
  ];
  return (
    <CommandList commands={commands} close={close}>
      <input
        type="text"
        aria-label="Command"
        placeholder="A command, a tab, a track, or a time like 1.5s or @6.2"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </CommandList>
  );
}
