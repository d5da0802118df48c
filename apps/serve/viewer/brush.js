// Paints into states and sensors. Only the points under the brush are sent and written.
import { pathOf } from "./api.js";
import { byId, html, positionOn } from "./dom.js";
import { jsonShape, nest, product, realsOf } from "./numbers.js";

const maxPointsAtOnce = 256;

const radius = () => Math.max(Math.round(byId("brush-radius").valueAsNumber) || 0, 0);

/**
 * Returns the value to paint. A single number fills every component. A list of the wrong length is
 * sent as it is, for the server to reject.
 */
function valueFor(field) {
  const numbers = byId("brush-value").value.split(",").map(Number);
  if (numbers.length === 1) {
    return nest(Array(product(field.tensor)).fill(numbers[0]), field.tensor);
  }
  return numbers.length === realsOf(field) ? nest(numbers, jsonShape(field)) : numbers;
}

/** Returns the centres of overlapping dabs along a line, so that a fast drag leaves no gaps. */
function dabsBetween(from, to) {
  const distance = Math.hypot(...to.map((end, axis) => end - from[axis]));
  const count = Math.max(Math.ceil(distance / Math.max(radius() / 3, 1)), 1);
  return Array.from({ length: count }, (_, k) =>
    to.map((end, axis) => Math.round(from[axis] + ((end - from[axis]) * (k + 1)) / count)),
  );
}

/**
 * Lets the pointer paint on a view. `view` shows `counts` points along its `axes` on the element
 * `stage`, and its `pointAt` maps a position on the stage to a point of the field.
 */
export function attachBrush(field, view, command) {
  const { stage } = view;
  const ring = html("div", { class: "ring" });
  stage.append(ring);
  stage.classList.add("paintable");
  const waiting = [];
  let [last, isSending] = [null, false];

  async function paintTo(event) {
    const point = view.pointAt(positionOn(stage, event));
    waiting.push(...dabsBetween(last ?? point, point));
    last = point;
    if (isSending) return;
    isSending = true;
    while (waiting.length > 0) {
      await command("POST", `${pathOf(field)}/paint`, {
        points: waiting.splice(0, maxPointsAtOnce),
        radius: field.shape.map((_, axis) => (view.axes.includes(axis) ? radius() : 0)),
        value: valueFor(field),
      });
    }
    isSending = false;
  }

  stage.addEventListener("pointerdown", (event) => {
    if (!byId("brush").checked || event.button !== 0) return;
    stage.setPointerCapture(event.pointerId);
    paintTo(event);
  });
  stage.addEventListener("pointermove", (event) => {
    const [top, left] = positionOn(stage, event).map((fraction) => `${100 * fraction}%`);
    const sides = view.counts.map((count) => `${(100 * (2 * radius() + 1)) / count}%`);
    const height = sides.length > 1 ? sides[0] : "12px";
    const fromTop = stage.classList.contains("flipped") ? `calc(100% - ${top})` : top;
    Object.assign(ring.style, { top: fromTop, left, height, width: sides.at(-1) });
    if (last) paintTo(event);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    stage.addEventListener(end, () => (last = null));
  }
}
