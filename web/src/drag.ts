// Following the pointer from a press to its release.
export interface Drag {
  /** Where the pointer is, within the element, and how far it has come since the last call. */
  move(x: number, dx: number, dy: number): void;
  /** Called in place of `move` if the pointer hardly moved. */
  click?(): void;
  end?(): void;
}

const CLICK_SLACK = 3;

export function followDrag(down: PointerEvent, drag: Drag): void {
  const element = down.currentTarget as HTMLElement;
  const listening = new AbortController();
  const { signal } = listening;
  let last = down;
  element.setPointerCapture(down.pointerId);
  element.addEventListener(
    "pointermove",
    (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === down && Math.hypot(dx, dy) <= CLICK_SLACK) return;
      last = event;
      drag.move(event.clientX - element.getBoundingClientRect().left, dx, dy);
    },
    { signal },
  );
  element.addEventListener(
    "lostpointercapture",
    () => {
      listening.abort();
      if (last === down) drag.click?.();
      else drag.end?.();
    },
    { signal },
  );
}
