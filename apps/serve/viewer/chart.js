// Draws lines against an axis. Where several samples share a pixel, it shows their whole range.
import { html, sharpContext } from "./dom.js";
import { Frame } from "./frame.js";
import { clamp, formatNumber, nearestIn, rangeOf, unite } from "./numbers.js";
import { RangeControl } from "./range.js";
import { Scale } from "./scale.js";
import { notFiniteStyle } from "./shading.js";

const colours =
  "#5eead4 #c4b5fd #fcd34d #fb7185 #7dd3fc #bef264 #fdba74 #e4e9f2 #818cf8 #34a36f".split(" ");
export const maxLines = colours.length;

// The room in pixels above the top of the scale and below its bottom, so that no line is cut.
const inset = 5;

/** Merges a line's samples into runs, each of which is one sample or lies within one pixel. */
function runsOf(line, { starts, ends, followsGap }, xOf, scale) {
  const runs = [];
  let isBroken = true;
  for (let k = 0; k < starts.length; ++k) {
    const [low, high] = [line.low[k], line.high[k]];
    isBroken ||= Boolean(followsGap?.[k]);
    if (!Number.isFinite(high) || !scale.accepts(high)) {
      isBroken = true;
      continue;
    }
    const [left, right, last] = [xOf(starts[k]), xOf(ends[k]), runs.at(-1)];
    if (!isBroken && right - last.left < 1) {
      last.right = right;
      last.low = Math.min(last.low, low);
      last.high = Math.max(last.high, high);
    } else {
      runs.push({ left, right, low, high, isJoined: !isBroken });
    }
    isBroken = false;
  }
  return runs;
}

function drawRuns(context, runs, yOf) {
  const [stroke, fill] = [new Path2D(), new Path2D()];
  let y = 0;
  runs.forEach(({ left, right, low, high, isJoined }, k) => {
    const [bottom, top] = [yOf(low), yOf(high)];
    const [near, far] = Math.abs(bottom - y) < Math.abs(top - y) ? [bottom, top] : [top, bottom];
    stroke[isJoined ? "lineTo" : "moveTo"](left, near);
    stroke.lineTo(right, (y = far));
    const next = runs[k + 1]?.isJoined ? runs[k + 1] : null;
    // Neighbours with values in common form one band, without a seam.
    const end = next && next.low < high && next.high > low ? next.left : right;
    if (top < bottom && (end > right || right - left > 1))
      fill.rect(left, top, end - left, bottom - top);
    if (!isJoined && !next) fill.rect(left - 2, top - 2, right - left + 4, bottom - top + 4);
  });
  context.fill(fill);
  context.stroke(stroke);
}

/** Shades the full height between pairs of positions, at least wide enough to be seen. */
function drawStrips(context, strips, height, style, opacity) {
  const path = new Path2D();
  let reached = -Infinity;
  for (const [left, right] of strips) {
    if (right < reached) continue;
    path.rect(left - 1.5, 0, right - left + 3, height);
    reached = right + 1;
  }
  Object.assign(context, { fillStyle: style, globalAlpha: opacity }).fill(path);
  context.globalAlpha = 1;
}

function hatching(context) {
  const tile = html("canvas", { width: 6, height: 6 }).getContext("2d");
  tile.fillStyle = "#8d99b0";
  for (let k = 0; k < 6; ++k) tile.fillRect(k, 5 - k, 1, 1);
  return context.createPattern(tile.canvas, "repeat");
}

export class Chart {
  #canvas = html("canvas");
  #legend = html("p", { class: "legend" });
  #frame;
  #data = null;
  #xScale;

  constructor(onChange) {
    this.stage = html("div", { class: "stage plot", role: "img" }, this.#canvas);
    this.#frame = new Frame(this.stage, "plot");
    this.range = new RangeControl(onChange);
    this.parts = [this.#frame.element, this.#legend];
  }

  /**
   * Sample k of `data` reaches from `starts[k]` to `ends[k]` on the x axis, and is not joined to
   * the one before if `followsGap[k]`. Each of the `lines` has a `name`, and for each sample its
   * `low` and `high` value and perhaps a count `notFinite`. `gapBefore` and `gapAfter` mark that
   * samples are missing at an end. `xTitle` and `yTitle` name the axes, and `isWhole` keeps the
   * ticks of x at whole numbers.
   */
  set(data) {
    const names = data.lines.map((line) => line.name);
    if (String(names) !== String(this.#data?.lines.map((line) => line.name))) {
      const keys = names.map((name, k) => {
        const swatch = html("i");
        swatch.style.background = colours[k];
        return html("span", { class: "key" }, swatch, name);
      });
      this.#legend.replaceChildren(...keys);
    }
    this.#data = data;
    this.stage.ariaLabel = `Plot of ${data.yTitle} against ${data.xTitle}`;
    const ends = data.lines.flatMap(({ low, high }) => (low === high ? [low] : [low, high]));
    /** The extremes of all lines together. */
    this.extremes = ends.map(rangeOf).reduce(unite, rangeOf([]));

    const [first, last] = [data.starts[0] ?? 0, data.ends.at(-1) ?? 0];
    const extent = last - first || Math.abs(first) || 1;
    const [before, after] = [data.gapBefore, data.gapAfter].map((gap) => extent / (gap ? 25 : 200));
    this.#xScale = new Scale(first - before, (last === first ? first + extent : last) + after);
  }

  get notes() {
    const isCut = this.range.isLog && this.extremes.notPositive > 0;
    return isCut ? ["Values of 0 or less lie below the log scale, and are not drawn."] : [];
  }

  /** Returns the number of the sample that is nearest to a fraction of the stage's width. */
  sampleAt(across) {
    const { starts, ends } = this.#data;
    const x = this.#xScale.valueAt(across);
    const [byStart, byEnd] = [nearestIn(starts, x), nearestIn(ends, x)];
    return Math.abs(starts[byStart] - x) <= Math.abs(ends[byEnd] - x) ? byStart : byEnd;
  }

  /**
   * The automatic scale also covers the extremes `more`. `flagged` has positions on the x axis to
   * mark as not finite, since they may lie between the samples.
   */
  draw(more = null, flagged = []) {
    if (!this.#data) return;
    const { starts, ends, lines, followsGap, gapBefore, gapAfter } = this.#data;
    const scale = this.range.scaleFor(more ? unite(this.extremes, more) : this.extremes, true);
    const height = this.#canvas.clientHeight;
    const yAt = (fraction) => height - inset - (height - 2 * inset) * clamp(fraction, -1e3, 1e3);
    const yOf = (value) => yAt(scale.accepts(value) ? scale.fractionOf(value) : -1);
    const yTicks = this.#frame.show("y", this.#data.yTitle, (count) =>
      scale.ticks(count).map(({ at, text }) => ({ at: yAt(at) / height, text })),
    );
    const isSampled = ({ value }) => (value - starts[0]) * (value - ends.at(-1)) <= 0;
    this.#frame.show("x", this.#data.xTitle, (count) => {
      if (starts.length === 1) {
        return [{ at: this.#xScale.fractionOf(starts[0]), text: formatNumber(starts[0], 7) }];
      }
      const ticks = this.#xScale.ticks(count, Number(this.#data.isWhole));
      return gapBefore || gapAfter ? ticks.filter(isSampled) : ticks;
    });

    const context = sharpContext(this.#canvas);
    const width = this.#canvas.clientWidth;
    const xOf = (x) => width * this.#xScale.fractionOf(x);
    context.fillStyle = "#272f40";
    for (const { at } of yTicks) context.fillRect(0, Math.floor(at * height), width, 1);

    const gaps = gapBefore ? [[0, starts.length > 0 ? xOf(starts[0]) - 2 : width]] : [];
    const marks = flagged.map((x) => [xOf(x), xOf(x)]);
    for (let k = 0; k < starts.length; ++k) {
      if (followsGap?.[k]) gaps.push([xOf(ends[k - 1]), xOf(starts[k])]);
      const isMarked = (line) => line.notFinite?.[k] > 0 || !Number.isFinite(line.low[k]);
      if (lines.some(isMarked)) marks.push([xOf(starts[k]), xOf(ends[k])]);
    }
    marks.sort(([a], [b]) => a - b);
    if (gapAfter) gaps.push([xOf(ends.at(-1)) + 2, width]);
    drawStrips(context, gaps, height, hatching(context), 0.6);

    Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
    lines.forEach((line, k) => {
      context.strokeStyle = context.fillStyle = colours[k];
      context.globalAlpha = lines.length > 1 ? 0.8 : 1;
      drawRuns(context, runsOf(line, this.#data, xOf, scale), yOf);
    });
    drawStrips(context, marks, height, notFiniteStyle, 0.4);
    drawStrips(context, marks, 8, notFiniteStyle, 1);
  }
}
