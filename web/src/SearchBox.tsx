import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inBackground } from "./api";
import type { Session } from "./session";
import { useValue } from "./value";

interface Props {
  session: Session;
  id: string;
  label: string;
  /** Goes to the next or previous match, and gives what to say of it. */
  find: (text: string, backwards: boolean) => Promise<string>;
}

export function SearchBox({ session, id, label, find }: Props): JSX.Element {
  const kept = session.store.keep(id, "");
  const text = useValue(kept);
  const [status, setStatus] = useState("");
  const go = (backwards: boolean): void => {
    setStatus((old) => old || "Searching…");
    inBackground(find(text, backwards).then(setStatus));
  };
  return (
    <div class="search">
      <input
        id={id}
        type="search"
        placeholder={label}
        aria-label={label}
        value={text}
        onInput={(event) => {
          kept.set(event.currentTarget.value);
          setStatus("");
        }}
        onKeyDown={(event) => event.key === "Enter" && text && go(event.shiftKey)}
      />
      <button disabled={!text} aria-label="Previous match" title="Previous (Shift+Enter)" onClick={() => go(true)}>
        ↑
      </button>
      <button disabled={!text} aria-label="Next match" title="Next (Enter)" onClick={() => go(false)}>
        ↓
      </button>
      <span class="faint" role="status">
        {status}
      </span>
    </div>
  );
}
