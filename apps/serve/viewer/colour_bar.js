import { html } from "./dom.js";
import { Ticks } from "./frame.js";
import { formatNumber } from "./numbers.js";
import { digitsToTellApart } from "./range.js";
import { drawPalette } from "./shading.js";

/** The legend of a picture: a bar of colours between two numbers, with ticks and a title. */
export class ColourBar {
  #low = html("span");
  #high = html("span");
  #bar = html("canvas");
  #ticks = new Ticks("x");
  #title = html("p", { class: "title x" });
  element = html(
    "div",
    { class: "colour-bar" },
    html("div", { class: "scale" }, this.#low, this.#bar, this.#high),
    this.#ticks.element,
    this.#title,
  );

  show(scale, palette, title) {
    this.element.hidden = false;
    const digits = digitsToTellApart(scale.low, scale.high);
    const text = (end) =>
      Math.abs(end) === Math.PI ? (end < 0 ? "−π" : "π") : formatNumber(end, digits);
    this.#low.textContent = text(scale.low);
    this.#high.textContent = text(scale.high);
    this.#title.textContent = scale.isLog ? `${title}, log scale` : title;
    drawPalette(this.#bar, palette);
    this.#ticks.show((count) => (scale.low < scale.high ? scale.ticks(count + 1) : []));
  }
}
