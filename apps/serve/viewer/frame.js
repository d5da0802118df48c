import { html, setText } from "./dom.js";

// The sizes of a tick's label, in pixels.
const letter = { width: 6.1, height: 13 };

/** A row or a column of ticks. A tick whose label would touch an earlier one is left out. */
export class Ticks {
  #isColumn;
  #shown = "";
  #letters = 3;

  constructor(direction) {
    this.#isColumn = direction === "y";
    this.element = html("div", { class: `ticks ${direction}`, "aria-hidden": true });
  }

  /** `ticksFor(count)` returns ticks with a `text`, and the fraction `at` from the left or top. */
  show(ticksFor) {
    const length = this.#isColumn ? this.element.clientHeight : this.element.clientWidth;
    const reach = ({ text }) => (this.#isColumn ? letter.height : letter.width * (text.length + 1));
    // A label at the right end moves left, or it would stick out of its card.
    const shiftOf = (tick) =>
      this.#isColumn ? 0 : Math.max(reach(tick) / 2 - (1 - tick.at) * length - 12, 0);
    const centreOf = (tick) => length * tick.at - shiftOf(tick);
    const kept = [];
    for (const tick of ticksFor(Math.max(Math.round(length / (this.#isColumn ? 42 : 70)), 2))) {
      const clashes = (one) =>
        one.text === tick.text ||
        2 * Math.abs(centreOf(one) - centreOf(tick)) < reach(one) + reach(tick);
      if (tick.at > -1e-3 && tick.at < 1 + 1e-3 && !kept.some(clashes)) kept.push(tick);
    }
    if (JSON.stringify(kept) === this.#shown) return kept;
    this.#shown = JSON.stringify(kept);
    const elements = kept.map(({ at, text }) => {
      const element = html("span", {}, html("i"), text);
      element.style[this.#isColumn ? "top" : "left"] = `${100 * at}%`;
      element.style.setProperty("--shift", `${shiftOf({ at, text })}px`);
      return element;
    });
    this.element.replaceChildren(...elements);
    // The column never shrinks, so that the plot beside it stays still.
    this.#letters = Math.max(this.#letters, ...kept.map(({ text }) => text.length));
    if (this.#isColumn) this.element.style.width = `${this.#letters * letter.width + 8}px`;
    return kept;
  }
}

/** The axes round a stage, each with its ticks and its title. */
export class Frame {
  #ticks = { x: new Ticks("x"), y: new Ticks("y") };
  #titles = { x: html("p", { class: "title x" }), y: html("p", { class: "title y" }) };

  constructor(stage, kind) {
    const [ticks, titles] = [this.#ticks, this.#titles];
    const parts = [titles.y, ticks.y.element, stage, ticks.x.element, titles.x];
    this.element = html("div", { class: `frame ${kind}` }, ...parts);
  }

  /** Shows the axis "x" or "y", and returns the ticks that found room. */
  show(direction, title, ticksFor) {
    setText(this.#titles[direction], title);
    return this.#ticks[direction].show(ticksFor);
  }
}
