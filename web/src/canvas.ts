import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { FONT, theme } from "./theme";
import { watchAll, type Value } from "./value";

export type Context = CanvasRenderingContext2D;
export type Paint = (context: Context, width: number, height: number) => void;

/** A canvas that is painted in CSS pixels, at most once a frame, when its size or one of `values` changes. */
export function useCanvas(paint: Paint, values: Pick<Value<unknown>, "watch">[]): RefObject<HTMLCanvasElement | null> {
  const ref = useRef<HTMLCanvasElement | null>(null);
  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext("2d");
    if (!canvas || !context) return;
    let frame = 0;
    const repaint = (): void => {
      frame = 0;
      const { clientWidth: width, clientHeight: height } = canvas;
      const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
      if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
      if (!width || !height) return;
      context.setTransform(pixels.width / width, 0, 0, pixels.height / height, 0, 0);
      context.clearRect(0, 0, width, height);
      context.font = FONT;
      context.textBaseline = "middle";
      paint(context, width, height);
    };
    const schedule = (): void => {
      frame ||= requestAnimationFrame(repaint);
    };
    const observer = new ResizeObserver(schedule);
    observer.observe(canvas);
    const stop = watchAll([...values, theme], schedule);
    return () => {
      stop();
      observer.disconnect();
      cancelAnimationFrame(frame);
    };
  }, []);
  return ref;
}

export function fillBox(context: Context, colour: string, x: number, y: number, width: number, height: number): void {
  context.fillStyle = colour;
  context.fillRect(x, y, width, height);
}

export function writeWithin(context: Context, text: string, x: number, y: number, room: number): void {
  const { width } = context.measureText(text);
  const fits = Math.floor((text.length * room) / width) - 1;
  if (width <= room) context.fillText(text, x, y);
  else if (fits >= 3) context.fillText(`${text.slice(0, fits)}…`, x, y, room);
}

/** Keeps a coordinate where canvas still draws it exactly. */
export function nearScreen(x: number): number {
  return Math.min(Math.max(x, -1e5), 1e5);
}
