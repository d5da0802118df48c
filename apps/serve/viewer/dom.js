// Helpers for the DOM. Text enters the page only as text nodes, so a model cannot inject markup.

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

export const isPressed = (button) => button.ariaPressed === "true";

/** Returns a button that stays pressed until the next click. */
export function toggle(text, title, onChange) {
  const button = html("button", { class: text, title, "aria-pressed": false }, text);
  button.onclick = () => {
    button.ariaPressed = !isPressed(button);
    onChange();
  };
  return button;
}

/** Writing even the same text would make the browser lay the page out again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Clears a canvas, and returns a context whose units are CSS pixels. */
export function sharpContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Returns the pointer's position on an element as [down, across], each from 0 to 1. A flipped
 * element shows its canvases upside down, so there "down" starts at the bottom.
 */
export function positionOn(element, event) {
  const { top, left, width, height } = element.getBoundingClientRect();
  const down = (event.clientY - top) / height;
  return [element.classList.contains("flipped") ? 1 - down : down, (event.clientX - left) / width];
}
