import { aspectsOf } from "./aspects.js";
import { titleOf } from "./axis.js";
import { ColourBar } from "./colour_bar.js";
import { html, isPressed, menu, sharpContext, toggle } from "./dom.js";
import { Frame } from "./frame.js";
import { clamp, formatCount, lengthOf, pointAt, rangeOf, realsOf, unite } from "./numbers.js";
import { describePoint } from "./plots.js";
import { Profile } from "./profile.js";
import { RangeControl } from "./range.js";
import { Scale } from "./scale.js";
import {
  drawArrows,
  drawLevels,
  drawRgb,
  grayPalette,
  notFiniteStyle,
  phasePalette,
  strokeOutlined,
} from "./shading.js";
import { Slicer } from "./slicer.js";
import { describeExtremes, describeSampling } from "./survey.js";
import { Viewport } from "./viewport.js";

// The limits on how much of a field is sampled for one frame. apps/bench/serve.py uses the same.
const limits = { points: 512 ** 2, reals: 2 ** 20, side: 2048 };

const fullTurn = new Scale(-Math.PI, Math.PI);

/** The view of a field with two axes, or of a slice of one with more. */
export class Picture {
  #field;
  #colormaps;
  #aspects;
  #frame = null;
  #notes = [];
  #pixels = html("canvas");
  #arrows = html("canvas");
  #marks = html("canvas");
  #axisFrame;
  #bars = [new ColourBar(), new ColourBar()];
  #aspectMenu;
  #colormapMenu;
  #range;
  #flip;
  #slicer;
  #viewport;
  #profile;

  constructor(field, context) {
    const { colormaps, pinned, redraw, refreshNow } = context;
    this.#field = field;
    this.#colormaps = colormaps;
    this.#aspects = aspectsOf({ ...field, shape: field.shape.slice(Number(field.hasMembers)) });
    const labels = this.#aspects.map((aspect) => aspect.label);
    this.#range = new RangeControl(redraw);
    this.#aspectMenu = menu("Show", labels, () => {
      this.#range.clear();
      redraw();
      refreshNow();
    });
    this.#colormapMenu = menu("Colour map", ["auto", ...colormaps.keys()], redraw);
    this.#flip = toggle("flip", "Put row 0 at the bottom", redraw);
    const layers = [this.#pixels, this.#arrows, this.#marks];
    this.stage = html("div", { class: "stage picture", role: "img" }, ...layers);
    this.#axisFrame = new Frame(this.stage, "picture");
    this.#viewport = new Viewport(this.stage, refreshNow);
    this.#slicer = new Slicer(field, pinned, refreshNow, () => {
      this.#fit();
      this.#profile.reset();
    });
    this.#profile = new Profile(field, this.stage, this.#slicer, this.#viewport, context);

    const bars = this.#bars.map((bar) => bar.element);
    this.parts = [this.#axisFrame.element, this.#slicer.element, ...bars, this.#profile.element];
    const menus = [this.#aspectMenu, this.#colormapMenu];
    this.tools = [
      this.#viewport.button,
      this.#range.element,
      ...menus,
      this.#flip,
      this.#profile.button,
    ];
    this.subviews = [this.#profile];
    this.saves = [["profile (CSV)", "profile.csv", () => this.#profile.csv()]];
    this.#fit();
    this.isWide = field.shape.at(-1) > 2.5 * field.shape.at(-2) && field.shape.at(-1) >= 256;
  }

  /**
   * Two axes with the same units are drawn to the same scale, and others with square points.
   * Coordinates rise upwards, as on a map.
   */
  #fit() {
    const lengths = this.axes.map((axis) => this.#field.shape[axis]);
    const axes = this.axes.map((axis) => this.#field.axes[axis]);
    const isMetric = axes.every(
      (axis) => axis.isMonotonic && axis.units && axis.units === axes[0].units,
    );
    const spacing = (k) =>
      Math.abs(axes[k].valueAt(lengths[k] - 1) - axes[k].valueAt(0)) / (lengths[k] - 1);
    const [height, width] = lengths.map((length, k) => length * (isMetric ? spacing(k) : 1));
    this.#axisFrame.element.style.setProperty("--aspect", clamp(width / height, 1 / 4, 8));
    this.#flip.hidden = !axes[0].hasCoordinates;
    this.#flip.ariaPressed = axes[0].isMonotonic && axes[0].valueAt(1) > axes[0].valueAt(0);
    this.#viewport.fit(lengths);
  }

  get axes() {
    return this.#slicer.axes;
  }

  /** The number of points that are shown along each of the two axes. */
  get counts() {
    return this.#viewport.spans.map((span) => span.count);
  }

  get #aspect() {
    return this.#aspects[this.#aspectMenu.selectedIndex];
  }

  get surveyedReals() {
    return this.#aspect.reals;
  }

  get settings() {
    return this.#profile.isOn && this.#profile.ends;
  }

  get problem() {
    return (!this.#range.element.hidden && this.#range.problem) || this.#profile.problem;
  }

  index() {
    const points = clamp(limits.reals / realsOf(this.#field), 1, limits.points);
    const shorter = Math.min(...this.counts, Math.sqrt(points));
    const side = Math.floor(Math.min(points / shorter, limits.side));
    const range = ({ first, count }) => [first, first + count, Math.ceil(count / side)];
    return this.#slicer.withSlice(this.#viewport.spans.map(range));
  }

  pointAt(position) {
    return this.#slicer.withSlice(this.#viewport.pointAt(position));
  }

  /** Moves to the slice that holds a point, and zooms in until no point near it is skipped. */
  reveal(point) {
    this.#slicer.moveTo(point);
    this.#viewport.centre(this.axes.map((axis) => point[axis]));
  }

  /** A frame keeps its own index, since the controls may have moved on while it was fetched. */
  async show({ reals, index }) {
    this.#profile.set(await this.#profile.fetch());
    const axes = [...index.keys()].filter((axis) => Array.isArray(index[axis]));
    const size = axes.map((axis) => lengthOf(index[axis]));
    this.#frame = { reals, index, axes, size };
    this.#slicer.show(index);
    this.#pixels.classList.toggle("coarse", Math.max(...size) <= 100);
  }

  /** Returns the point whose pixel is at a position, and its numbers. */
  #sampleAt(position) {
    const { reals, index, axes, size } = this.#frame;
    const pixel = size.map((length, k) => pointAt(position[k], length));
    const point = [...index];
    axes.forEach((axis, k) => (point[axis] = index[axis][0] + pixel[k] * index[axis][2]));
    const count = realsOf(this.#field);
    const at = (pixel[0] * size[1] + pixel[1]) * count;
    return { point, reals: reals.subarray(at, at + count) };
  }

  describe(position) {
    const { point, reals } = this.#sampleAt(position);
    return describePoint(this.#field, point, reals);
  }

  notes() {
    return this.#notes;
  }

  #levels(level) {
    const { reals } = this.#frame;
    const count = realsOf(this.#field);
    if (count === 1) return reals;
    const levels = new Float64Array(reals.length / count);
    for (let k = 0; k < levels.length; ++k) levels[k] = level(reals, k * count);
    return levels;
  }

  /**
   * Returns the scale and the colour map. In "auto", a field with both signs is centred on a
   * diverging map, unless its range is typed.
   */
  #colouring(extremes) {
    const chosen = this.#colormapMenu.value;
    const scale = this.#range.scaleFor(extremes);
    if (chosen !== "auto") return [scale, this.#colormaps.get(chosen)];
    const reach = Math.max(-scale.low, scale.high);
    const diverges = Math.min(-scale.low, scale.high) > 0.2 * reach;
    const centred = diverges ? this.#range.scaleFor({ low: -reach, high: reach }) : scale;
    // The middle of the diverging map must stand for zero.
    if (diverges && centred.low === -centred.high)
      return [centred, this.#colormaps.get("coolwarm")];
    const map = this.#colormaps.get(this.#field.tensor.length ? "magma" : "viridis");
    return [this.#range.scaleFor(extremes), map];
  }

  /** `surveyed` has the extremes with the skipped points, and `flagged` is a point to mark. */
  draw(surveyed, flagged) {
    const { index, axes } = this.#frame;
    const { style, level, quantity } = this.#aspect;
    const units = style === "phase" ? "rad" : this.#field.units;
    const name = `${this.#field.name} ${quantity}`.trim();
    const title = titleOf({ name, units });
    const isFlipped = this.stage.classList.toggle("flipped", isPressed(this.#flip));
    const [vertical, horizontal] = ["y", "x"].map((direction, k) => {
      const [axis, [start, stop]] = [this.#field.axes[axes[k]], index[axes[k]]];
      const placed = ({ at, text }) => ({ at: isFlipped && k === 0 ? 1 - at : at, text });
      this.#axisFrame.show(direction, axis.title, (count) =>
        axis.ticks(start, stop, count).map(placed),
      );
      return axis.title;
    });
    this.stage.ariaLabel = `Picture of ${title}, over ${vertical} and ${horizontal}`;
    this.#colormapMenu.hidden = style !== "map" && style !== "arrows";
    this.#range.element.hidden = style === "rgb" || style === "phase";
    this.#arrows.hidden = style !== "arrows";
    this.#bars[0].element.hidden = style === "rgb";
    this.#bars[1].element.hidden = style !== "polar";

    const uneven = axes.map((axis) => this.#field.axes[axis]).filter((axis) => axis.isUneven);
    this.#notes = [
      describeSampling(index),
      ...uneven.map(({ name }) => `Not to scale: ${name} is unevenly spaced.`),
    ];
    if (style === "rgb") drawRgb(this.#pixels, this.#frame.size, this.#frame.reals);
    else this.#drawLevels(style === "phase" ? null : surveyed, title, units);
    this.#drawMarks(flagged);
    const channel = (colour, k) => ({ name: `${name} ${colour}`, level: (reals) => reals[k] });
    const lines = style === "rgb" ? ["red", "green", "blue"].map(channel) : [{ name, level }];
    this.#profile.draw(lines, name, units);
    this.#notes.push(...this.#profile.notes(units));
  }

  #drawLevels(surveyed, title, units) {
    const { index, size, axes } = this.#frame;
    const { style, level, phase } = this.#aspect;
    const levels = this.#levels(level);
    const drawn = rangeOf(levels);
    // A survey from another time would not fit the picture's values.
    const extremes = surveyed?.isCurrent ? unite(drawn, surveyed) : drawn;
    this.#notes.push(...describeExtremes(this.#field, index, drawn, surveyed, units));
    if (style === "polar") {
      const scale = this.#range.scaleFor({ ...extremes, low: Math.min(extremes.low, 0) });
      const brightness = (k) => clamp(scale.fractionOf(levels[k]) || 0, 0, 1);
      // An infinite number has a finite phase.
      const phases = this.#levels(phase).map((angle, k) =>
        Number.isFinite(levels[k]) ? angle : NaN,
      );
      drawLevels(this.#pixels, size, phases, fullTurn, phasePalette, brightness);
      this.#bars[0].show(scale, grayPalette, title);
      this.#bars[1].show(fullTurn, phasePalette, "phase (rad)");
      return;
    }
    const [scale, palette] =
      style === "phase" ? [fullTurn, phasePalette] : this.#colouring(extremes);
    drawLevels(this.#pixels, size, levels, scale, palette);
    this.#bars[0].show(scale, palette, title);
    if (scale.isLog && drawn.notPositive > 0) {
      this.#notes.push(
        `Grey: ${formatCount(drawn.notPositive)} of the points drawn are 0 or less.`,
      );
    }
    if (style === "arrows") {
      const componentOf = (reals, axis) => reals[axis - Number(this.#field.hasMembers)] ?? 0;
      const vectorAt = (at) => axes.map((axis) => componentOf(this.#sampleAt(at).reals, axis));
      drawArrows(this.#arrows, size, vectorAt, scale.high);
    }
  }

  /** Draws the profile's line, and a ring round the flagged point if it lies in this slice. */
  #drawMarks(flagged) {
    const { index, axes } = this.#frame;
    const context = sharpContext(this.#marks);
    const sides = [this.#marks.clientHeight, this.#marks.clientWidth];
    const placeOf = (pair) => {
      const [y, x] = axes.map((axis, k) => {
        const [start, stop] = index[axis];
        return (sides[k] * (pair[k] + 0.5 - start)) / (stop - start);
      });
      return [x, y];
    };
    if (this.#profile.isOn) {
      const [from, to] = this.#profile.ends.map(placeOf);
      context.arc(...from, 3, 0, 2 * Math.PI);
      context.moveTo(...from);
      context.lineTo(...to);
      strokeOutlined(context, "#fff", 1.4);
    }
    if (flagged?.every((at, axis) => axes.includes(axis) || at === index[axis])) {
      context.beginPath();
      context.arc(...placeOf(axes.map((axis) => flagged[axis])), 9, 0, 2 * Math.PI);
      strokeOutlined(context, notFiniteStyle, 2);
    }
  }
}
