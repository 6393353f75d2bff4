// One frame of the tracks: the last picture, moved to where the view now is, and what lies over it.
import { ticksOf } from "./axis";
import { fillBox, nearScreen, writeWithin, type Context } from "./canvas";
import { cssColour, formatQuantity } from "./format";
import type { Row } from "./layout";
import { paintLoadGraph } from "./loadGraphs";
import type { Picture, Strip } from "./pixels";
import type { Flow, PickedEvent, PickedSpan, Session } from "./session";
import { paintStack } from "./stacks";
import { STRAP_TEXT, theme } from "./theme";

/** A flag where a CPU's events resume after a loss. */
function paintLoss(context: Context, x: number, { top, height }: Row): void {
  const side = x < 12 ? 1 : -1;
  context.fillStyle = theme.get().lost;
  context.fill(new Path2D(`M${x} ${top + 1}l${side * 11} 5l${side * -9} 5V${top + height - 2}H${x}z`));
}

function paintStrip(context: Context, session: Session, picture: Picture, strip: Strip, row: Row): void {
  const { width } = session.size.get();
  const { image } = picture;
  const left = session.xOf(picture.from);
  const scale = (session.xOf(picture.to) - left) / image.width;
  const first = Math.max(Math.floor(-left / scale), 0);
  const count = Math.min(Math.ceil((width - left) / scale), image.width) - first;
  if (count <= 0) return;
  context.drawImage(
    image,
    first,
    strip.top,
    count,
    strip.height,
    left + first * scale,
    row.top,
    count * scale,
    row.height,
  );
  for (const column of strip.losses) paintLoss(context, Math.round(left + column * scale), row);
  context.fillStyle = STRAP_TEXT;
  for (const tag of strip.tags) {
    const x = Math.max(left + tag.left * scale, 0) + 4;
    writeWithin(context, tag.text, x, row.top + strip.tagY + 0.5, Math.min(left + tag.right * scale, width) - x - 3);
  }
}

function paintHeatKey(context: Context, session: Session, { info, top }: Row): void {
  const [least = "", most = ""] = [Math.min(info.minimum ?? 0, 0), info.maximum ?? 0].map((value) =>
    formatQuantity(value, info.unit),
  );
  const left = context.measureText(least).width + 10;
  session.trace.ramp.forEach((colour, step) => fillBox(context, cssColour(colour), left + step, top + 8, 1, 9));
  context.fillStyle = theme.get().faint;
  context.fillText(least, 4, top + 13);
  context.fillText(most, left + session.trace.ramp.length + 6, top + 13);
}

function paintScale(context: Context, row: Row, maximum: number | null): void {
  if (maximum === null) return;
  const text = formatQuantity(maximum, row.info.unit);
  fillBox(context, theme.get().surface, 0, row.top + 1, context.measureText(text).width + 8, 13);
  context.fillStyle = theme.get().faint;
  context.fillText(text, 4, row.top + 8);
}

function middleOf(row: Row): number {
  return row.top + row.height / 2 + (row.key?.startsWith("l") ? 0 : 2);
}

function paintDot(context: Context, x: number, y: number): void {
  context.beginPath();
  context.arc(x, y, 3.5, 0, 2 * Math.PI);
  context.fillStyle = theme.get().surface;
  context.fill();
  context.stroke();
}

function paintArrow(context: Context, session: Session, source: Row, from: number, target: Row, to: number): void {
  const [x0, x1] = [nearScreen(session.xOf(from)), nearScreen(session.xOf(to))];
  const [y0, y1] = [middleOf(source), middleOf(target)];
  const bend = Math.min(x0, x1 - 22);
  context.stroke(new Path2D(`M${x0} ${y0}C${bend} ${source === target ? y0 - 18 : y1} ${bend} ${y1} ${x1 - 6} ${y1}`));
  context.fillStyle = theme.get().text;
  context.fill(new Path2D(`M${x1} ${y1}l-8 -4v8z`));
  paintDot(context, x0, y0);
}

/** From the waker at the moment of the wake-up, to where the thread then ran. */
function paintWakeUp(context: Context, session: Session, { span, row: key }: PickedSpan, target: Row): void {
  const layout = session.tracks.layout.get();
  const onCpu = layout.rowOf(`c${span.waker_cpu}`);
  const source = key.startsWith("c") ? onCpu : (layout.rowOf(`t${span.waker_utid}`) ?? onCpu);
  if (span.woken_at_ns !== null && source)
    paintArrow(context, session, source, span.woken_at_ns, target, span.ran_at_ns ?? span.woken_at_ns);
}

function paintFlows(context: Context, session: Session, flows: Flow[]): void {
  const layout = session.tracks.layout.get();
  for (const flow of flows) {
    const [source, target] = [layout.rowOf(`l${flow.from_lane}`), layout.rowOf(`l${flow.to_lane}`)];
    if (source && target) paintArrow(context, session, source, flow.from_ns, target, flow.to_ns);
  }
}

/** One line along the threads' rows, which steps to the next where it takes over. */
function paintCriticalPath(context: Context, session: Session): void {
  const layout = session.tracks.layout.get();
  const { from, to } = session.view.get();
  const line = new Path2D();
  let isJoined = false;
  for (const step of session.criticalPath.get()) {
    const row = step.to >= from && step.from <= to ? layout.rowOf(`t${step.utid}`) : undefined;
    if (row) {
      line[isJoined ? "lineTo" : "moveTo"](nearScreen(session.xOf(step.from)), middleOf(row));
      line.lineTo(nearScreen(session.xOf(step.to)), middleOf(row));
    }
    isJoined = row !== undefined;
  }
  for (const [colour, width] of [
    [theme.get().surface, 4.5],
    [theme.get().lost, 2],
  ] as const) {
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.stroke(line);
  }
}

function paintPickedSpan(context: Context, session: Session, picked: PickedSpan): void {
  const row = session.tracks.layout.get().rowOf(picked.row);
  if (!row) return;
  const left = nearScreen(session.xOf(picked.span.start_ns));
  const right = nearScreen(session.xOf(picked.span.start_ns + picked.span.duration_ns));
  const inset = /^[ct]/.test(picked.row) ? 6 : 0;
  context.strokeRect(left, row.top + inset + 0.5, Math.max(right - left, 1), row.height - inset - 1.5);
  paintWakeUp(context, session, picked, row);
  paintFlows(context, session, picked.flows ?? []);
}

function paintPickedEvent(context: Context, session: Session, { event }: PickedEvent): void {
  const x = nearScreen(session.xOf(event.time_ns));
  fillBox(context, theme.get().accent, Math.floor(x), 0, 1, session.size.get().height);
  for (const key of [`c${event.cpu}`, `t${event.utid}`]) {
    const row = session.tracks.layout.get().rowOf(key);
    if (row) paintDot(context, x, row.top + 5);
  }
}

/** The dragged range, the markers and the pointer's line: what the ruler shows too. */
export function paintTimeMarks(context: Context, session: Session, height: number): void {
  const colours = theme.get();
  const range = session.range.get();
  const pointer = session.pointer.get();
  const line = (colour: string, time: number | undefined): void => {
    if (time !== undefined) fillBox(context, colour, Math.floor(nearScreen(session.xOf(time))), 0, 1, height);
  };
  if (range) {
    const left = nearScreen(session.xOf(range.from));
    fillBox(context, colours.range, left, 0, nearScreen(session.xOf(range.to)) - left, height);
    line(colours.accent, range.from);
    line(colours.accent, range.to);
  }
  for (const note of session.notes.get()) line(colours.note, note.from);
  line(colours["marker-a"], session.markers.get().A);
  line(colours["marker-b"], session.markers.get().B);
  if (pointer) fillBox(context, colours.hatch, Math.floor(pointer.x), 0, 1, height);
}

function paintRows(context: Context, session: Session, picture: Picture, rows: Row[]): void {
  const [colours, graphs, { width }] = [theme.get(), session.loadGraphs.get(), session.size.get()];
  const [top, last] = [rows[0]?.top ?? 0, rows.at(-1)];
  const height = last ? last.top + last.height - top : 0;
  context.clearRect(0, top, width, height);
  for (const tick of ticksOf(session.trace.shownStart, session.view.get(), width))
    fillBox(context, colours.grid, Math.floor(session.xOf(tick.time)), top, 1, height);
  for (const row of rows) {
    const strip = row.key === null ? undefined : picture.strips.get(row.key);
    if (row.key === null) fillBox(context, colours.heading, 0, row.top, width, row.height);
    if (row.index === row.track.index) fillBox(context, row.level ? colours.grid : colours.line, 0, row.top, width, 1);
    if (strip) paintStrip(context, session, picture, strip, row);
    if (graphs) paintLoadGraph(context, session, graphs, row);
    const stack = session.stacks.get().get(row.key ?? "");
    if (stack) paintScale(context, row, paintStack(context, session, stack, row));
    else if (row.key !== null) paintScale(context, row, row.isHeat ? null : row.info.maximum);
    else if (row.isHeat && !session.tracks.isFolded(row.track)) paintHeatKey(context, session, row);
  }
}

export function paintTracks(context: Context, session: Session, picture: Picture): void {
  const colours = theme.get();
  const { width, height } = session.size.get();
  const layout = session.tracks.layout.get();
  context.save();
  context.imageSmoothingEnabled = false;
  paintRows(context, session, picture, layout.rowsBetween(0, height));
  paintRows(context, session, picture, layout.fixedRows());
  if (layout.pinnedHeight) fillBox(context, colours.faint, 0, layout.pinnedHeight - 1, width, 1);
  paintCriticalPath(context, session);
  const picked = session.picked.get();
  context.strokeStyle = colours.text;
  context.lineWidth = 1.5;
  if (picked?.kind === "span") paintPickedSpan(context, session, picked);
  if (picked?.kind === "event") paintPickedEvent(context, session, picked);
  context.restore();
  paintTimeMarks(context, session, height);
}
