// Small tools for the page. Text only ever enters it as text nodes, so a model cannot add markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function menu(label, choices, onChange) {
  const options = choices.map((choice) => html("option", {}, choice));
  const select = html("select", { "aria-label": label, title: label }, ...options);
  select.hidden = choices.length < 2;
  select.addEventListener("change", onChange);
  return select;
}

/** A context for a canvas that has been cleared, and whose units are CSS pixels. */
export function sharpContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Where a pointer is on an element, from 0 to 1, as [down, across]. */
export function placeOn(element, event) {
  const { top, left, width, height } = element.getBoundingClientRect();
  return [(event.clientY - top) / height, (event.clientX - left) / width];
}
