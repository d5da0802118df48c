import { html, isPressed, toggle } from "./dom.js";
import { formatNumber } from "./numbers.js";
import { Scale } from "./scale.js";

/** The controls of a scale of values: a box for each end, and the buttons "log" and "hold". */
export class RangeControl {
  /** Why the typed range is not used, or an empty string. */
  problem = "";
  #boxes = ["Lower", "Upper"].map((end) => {
    const label = `${end} end of the scale`;
    return html("input", { class: "end", placeholder: "auto", "aria-label": label, title: label });
  });
  #log;
  #hold;
  #scale = null;

  constructor(onChange) {
    this.#log = toggle("log", "Use a logarithmic scale", onChange);
    this.#hold = toggle("hold", "Keep the scale", () => {
      this.#type(isPressed(this.#hold) && this.#scale ? [this.#scale.low, this.#scale.high] : []);
      onChange();
    });
    for (const box of this.#boxes) {
      box.onchange = () => {
        this.#hold.ariaPressed = this.isTyped;
        onChange();
      };
    }
    const [low, high] = this.#boxes;
    this.element = html("span", { class: "row range" }, low, "to", high, this.#hold, this.#log);
  }

  get isLog() {
    return isPressed(this.#log);
  }

  get isTyped() {
    return this.#boxes.some((box) => box.value.trim() !== "");
  }

  clear() {
    this.#type([]);
    this.#hold.ariaPressed = false;
  }

  #type(ends) {
    const digits = ends.length > 0 ? digitsToTellApart(...ends) + 1 : 0;
    this.#boxes.forEach((box, k) => (box.value = k in ends ? formatNumber(ends[k], digits) : ""));
  }

  /** Returns the typed ends. An end is null if its box is empty, and both are if one is wrong. */
  #typedEnds() {
    const texts = this.#boxes.map((box) => box.value.trim().replace("−", "-"));
    const [low, high] = texts.map((text) => (text === "" ? null : Number(text)));
    const given = [low, high].filter((end) => end !== null);
    this.problem = "";
    if (!given.every(Number.isFinite)) this.problem = "each end must be a number";
    else if (given.length === 2 && low >= high) this.problem = "the lower end must come first";
    else if (this.isLog && given.some((end) => end <= 0)) this.problem = "a log scale is above 0";
    for (const box of this.#boxes) box.setCustomValidity(this.problem);
    this.problem &&= `The typed range is not used: ${this.problem}.`;
    return this.problem ? [null, null] : [low, high];
  }

  /**
   * Returns the scale for values with these extremes. Ends that would be equal are moved apart if
   * the scale `needsExtent`.
   */
  scaleFor(extremes, needsExtent) {
    const { isLog } = this;
    const [typedLow, typedHigh] = this.#typedEnds();
    const least = isLog ? extremes.leastPositive : extremes.low;
    const automatic = Number.isFinite(least)
      ? [least, extremes.high]
      : [Number(isLog), Number(isLog)];
    let [low, high] = [typedLow ?? automatic[0], typedHigh ?? automatic[1]];
    const beside = (end, sign) => (isLog ? end * 10 ** sign : end + sign * (Math.abs(end) || 1));
    if (low >= high && typedLow !== null) high = beside(low, 1);
    if (low >= high && typedHigh !== null) low = beside(high, -1);
    if (low === high && needsExtent) [low, high] = [beside(low, -1), beside(high, 1)];
    return (this.#scale = new Scale(low, high, isLog));
  }
}

/** Returns how many digits show the two ends of a range. Ends that lie close together need more. */
export function digitsToTellApart(low, high) {
  const shared = Math.log10(Math.abs(high) / (high - low));
  return Number.isFinite(shared) ? Math.min(Math.max(Math.floor(shared) + 3, 3), 15) : 5;
}
