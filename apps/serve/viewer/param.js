import { call, pathOf } from "./api.js";
import { html } from "./dom.js";
import { jsonShape, nest, realsOf } from "./numbers.js";

const maxBoxes = 16;

/**
 * The inputs for a param: a text box for each number, or a single box if there are many. A param
 * with one number also has a slider.
 */
export class ParamControl {
  #field;
  #send;
  #boxes;
  #slider = html("input", { type: "range", step: "any", min: 0, max: 0 });
  #problem = html("p", { class: "problem" });
  #isSending = false;
  #isTyping = false;
  #wanted = null;

  constructor(field, send) {
    this.#field = field;
    this.#send = send;
    const count = realsOf(field) > maxBoxes ? 1 : realsOf(field);
    this.#boxes = Array.from({ length: count }, () => html("input", { "aria-label": field.name }));
    this.#slider.ariaLabel = field.name;
    this.#slider.hidden = realsOf(field) > 1;
    this.element = html(
      "div",
      { class: "setting param", "data-role": "param", "data-name": field.name },
      ...[html("span", {}, field.name), ...this.#boxes, this.#slider, this.#problem],
    );
    for (const box of this.#boxes) {
      box.oninput = () => (this.#isTyping = true);
      box.onblur = () => (this.#isTyping = false);
      box.onchange = () => this.#set();
    }
    this.#slider.oninput = () => {
      this.#boxes[0].value = Number(this.#slider.valueAsNumber.toPrecision(4));
      this.#set();
    };
  }

  /** Shows the server's value, which any client may have changed. */
  async refresh() {
    if (this.#isSending) return;
    const { value } = await call("GET", `${pathOf(this.#field)}.json`);
    if (this.#isSending || this.#isTyping) return;
    const numbers = [value].flat(Infinity).map((number) => number ?? NaN);
    const texts = this.#boxes.length === 1 ? [numbers.join(", ")] : numbers;
    this.#boxes.forEach((box, k) => (box.value = texts[k]));
    this.#moveSlider(numbers[0]);
  }

  /**
   * Moves the slider. A model gives no bounds, so the range is set to twice the value, and set
   * again whenever the value leaves it.
   */
  #moveSlider(value) {
    const slider = this.#slider;
    if (slider.min === slider.max || value < Number(slider.min) || value > Number(slider.max)) {
      slider.min = value === 0 ? -1 : Math.min(2 * value, 0);
      slider.max = value === 0 ? 1 : Math.max(2 * value, 0);
    }
    slider.value = value;
  }

  /**
   * Sends the value, one request at a time. Of the values that a drag passes meanwhile, only the
   * last is sent.
   */
  async #set() {
    this.#isTyping = false;
    const texts = this.#boxes.flatMap((box) => box.value.split(","));
    this.#wanted = texts.map((text) => (text.trim() === "" ? NaN : Number(text)));
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#wanted) {
      const numbers = this.#wanted;
      this.#wanted = null;
      this.#problem.textContent = await this.#put(numbers).catch((error) => error.message);
    }
    this.#isSending = false;
    // The banner reports a server that is out of reach.
    await this.refresh().catch(() => {});
  }

  /** Sends the numbers if they are valid. Returns an error message, or an empty string. */
  async #put(numbers) {
    const count = realsOf(this.#field);
    if (numbers.length !== count || !numbers.every(Number.isFinite)) {
      return count === 1 ? "It takes a number." : `It takes ${count} numbers.`;
    }
    const value = nest(numbers, jsonShape(this.#field));
    await this.#send("PUT", `params/${encodeURIComponent(this.#field.name)}`, { value });
    return "";
  }
}
