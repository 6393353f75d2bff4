// The whole trace's load, with the part in view marked.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { getBytes, oneAtATime } from "./api";
import { fillBox, useCanvas } from "./canvas";
import { followDrag } from "./drag";
import type { Session } from "./session";
import { theme } from "./theme";
import { Value } from "./value";

export function Overview({ session }: { session: Session }): JSX.Element {
  const shares = useMemo(() => new Value(new Uint8Array()), []);
  const xOf = (time: number): number => (time / session.whole.to) * session.size.get().width;
  const timeAt = (x: number): number => (x / session.size.get().width) * session.whole.to;

  useLayoutEffect(() => {
    const load = oneAtATime(async () => {
      const pixels = Math.min(Math.round(session.size.get().width), session.whole.to);
      if (pixels && pixels !== shares.get().length) {
        shares.set(new Uint8Array(await getBytes("load", { ...session.whole, pixels })));
      }
    });
    load();
    return session.size.watch(load);
  }, []);

  const canvas = useCanvas(
    (context, width, height) => {
      const colours = theme.get();
      const step = width / shares.get().length;
      const left = xOf(session.view.get().from);
      const right = Math.max(xOf(session.view.get().to), left + 2);
      fillBox(context, colours.range, left, 0, right - left, height);
      shares.get().forEach((share, i) => {
        const bar = Math.ceil((share / 255) * (height - 4));
        const isInView = (i + 1) * step > left && i * step < right;
        fillBox(context, isInView ? colours.accent : colours.hatch, i * step, height - bar, step, bar);
      });
      context.strokeStyle = colours.accent;
      context.strokeRect(left + 0.5, 0.5, right - left - 1, height - 1);
    },
    [shares, session.view, session.size],
  );

  function onPointerDown(down: PointerEvent): void {
    const { from, to } = session.view.get();
    const anchor = timeAt(down.offsetX);
    const grabsView = to - from < session.whole.to && down.offsetX > xOf(from) - 3 && down.offsetX < xOf(to) + 3;
    followDrag(down, {
      move(x) {
        const time = timeAt(x);
        if (grabsView) session.show({ from: from + time - anchor, to: to + time - anchor });
        else
          session.show({
            from: Math.max(Math.min(anchor, time), 0),
            to: Math.min(Math.max(anchor, time), session.whole.to),
          });
      },
      click: () => session.show({ from: anchor - (to - from) / 2, to: anchor + (to - from) / 2 }),
    });
  }

  return (
    <div class="strip overview">
      <div class="strip-label">
        {session.trace.hasRuns
          ? "Load of all CPUs"
          : session.trace.profiles.length && !session.trace.hasSlices
            ? "Rate of samples"
            : session.trace.eventTypes.length || session.trace.hasSlices
              ? "Rate of events"
              : "First counter"}
      </div>
      <canvas
        ref={canvas}
        aria-label="Overview"
        onPointerDown={onPointerDown}
        onDblClick={() => session.show(session.whole)}
      />
    </div>
  );
}
