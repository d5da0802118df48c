import { call, pathOf } from "./api.js";
import { titleOf } from "./axis.js";
import { html } from "./dom.js";
import { nameOfReal } from "./metadata.js";
import { jsonShape, nest, realsOf } from "./numbers.js";

const maxBoxes = { vector: 16, matrix: 144 };

/**
 * The inputs for a param: a text box for each number, or a single box if there are many. A matrix
 * keeps its rows in either form. A param with one number also has a slider.
 */
export class ParamControl {
  #field;
  #send;
  #boxes;
  #rowLength;
  #slider = html("input", { type: "range", step: "any", min: 0, max: 0 });
  #problem = html("p", { class: "problem" });
  #isSending = false;
  #isTyping = false;
  #wanted = null;

  constructor(field, send) {
    this.#field = field;
    this.#send = send;
    const isMatrix = field.tensor.length === 2;
    const count = realsOf(field);
    this.#rowLength = isMatrix ? count / field.tensor[0] : count;
    const box = (_, k) => html("input", { "aria-label": nameOfReal(field, k) });
    const layout = { rows: Math.min(field.tensor[0], 12), wrap: "off" };
    this.#boxes =
      count > maxBoxes[isMatrix ? "matrix" : "vector"]
        ? [
            html(isMatrix ? "textarea" : "input", {
              "aria-label": field.name,
              ...(isMatrix && layout),
            }),
          ]
        : Array.from({ length: count }, box);
    let inputs = this.#boxes;
    if (inputs.length > 1) {
      inputs = [
        html("div", { class: "matrix", role: "group", "aria-label": field.name }, ...inputs),
      ];
      inputs[0].style.setProperty("--columns", this.#rowLength);
    }
    this.#slider.ariaLabel = field.name;
    this.#slider.hidden = realsOf(field) > 1;
    this.element = html(
      "div",
      { class: "setting param", "data-role": "param", "data-name": field.name },
      ...[
        html("span", { title: field.longName }, titleOf(field)),
        ...inputs,
        this.#slider,
        this.#problem,
      ],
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
    const rows = nest(numbers, [numbers.length / this.#rowLength, this.#rowLength]);
    const texts =
      this.#boxes.length === 1 ? [rows.map((row) => row.join(", ")).join("\n")] : numbers;
    this.#boxes.forEach((box, k) => {
      box.value = box.title = texts[k];
      // A box that cut its number short would hide the exponent.
      if (this.#boxes.length === numbers.length)
        box.style.setProperty("--letters", box.value.length);
    });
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
    const texts = this.#boxes.flatMap((box) => box.value.trim().split(/,\s*\n|[,\n]/));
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
