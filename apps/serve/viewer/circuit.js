// The circuit as a graph: fields, and a box for each kernel with the values that are fused in it.
import { html, positionOn, svg } from "./dom.js";
import { layOut } from "./layout.js";
import { clamp, describeType } from "./numbers.js";
import { wheelFactor } from "./viewport.js";

const letter = { normal: 7.3, note: 6.1 };
const maxValuesShown = 40;

const shorten = (text, max = 28) => (text.length > max ? `${text.slice(0, max - 1)}…` : text);
const label = (x, y, text, attributes = {}) => svg("text", { x, y, ...attributes }, text);

function fieldNode(field, isNext) {
  const name = shorten(field.name);
  const note = isNext ? "at the next step" : `${field.role} · ${describeType(field)}`;
  const width = 32 + Math.max(name.length * letter.normal, note.length * letter.note);
  const element = svg(
    "g",
    { class: isNext ? "field next" : "field", "data-role": field.role },
    svg("title", {}, field.name),
    svg("rect", { width, height: 44, rx: 22 }),
    label(width / 2, 15, name, { "text-anchor": "middle" }),
    label(width / 2, 31, note, { "text-anchor": "middle", class: "note" }),
  );
  return { width, height: 44, element };
}

function kernelNode(kernel) {
  const name = shorten(kernel.name);
  const note = shorten((kernel.on_host ? "on the host, " : "") + kernel.lines, 40);
  const values = kernel.values.slice(0, maxValuesShown).map((value) => shorten(value, 20));
  const more = kernel.values.length - values.length;
  if (more > 0) values.push(`${more} more`);
  const longest = Math.max(name.length, ...values.map((value) => value.length + 2));
  const roomForRows = values.length > 2 ? 170 : 0;
  const width = 24 + Math.max(longest * letter.normal, note.length * letter.note, roomForRows);

  let [x, y] = [Infinity, 22];
  const chips = values.map((value) => {
    const chipWidth = 14 + value.length * letter.normal;
    if (x + chipWidth > width - 12) [x, y] = [12, y + 27];
    const left = x;
    x += chipWidth + 5;
    const box = svg("rect", { x: left, y, width: chipWidth, height: 22, rx: 6 });
    return svg("g", { class: "value" }, box, label(left + 7, y + 11, value));
  });
  const height = y + (chips.length > 0 ? 34 : 26);
  const element = svg(
    "g",
    { class: kernel.on_host ? "kernel host" : "kernel" },
    svg("title", {}, `${kernel.name} ${kernel.lines}\n${kernel.values.join(", ")}`),
    svg("rect", { width, height, rx: 10 }),
    label(12, 17, name, { "font-weight": "bold" }),
    label(12, 34, note, { class: "note" }),
    ...chips,
  );
  return { width, height, element };
}

/**
 * Draws an edge, which is straight within a column and curved between two columns. From the right
 * end of a band, at `width`, it goes on at the same height in the next band.
 */
function edgeElement({ path, from, to, feedback }, width) {
  let commands = `M ${from.x + from.width / 2} ${from.y}`;
  path.slice(1).forEach((node, k) => {
    const drop = node.top - path[k].top;
    const [start, end] = [drop > 0 ? 0 : path[k].x + path[k].room / 2, node.x - node.room / 2];
    const [middle, y] = [(start + end) / 2, path[k].y + drop];
    if (drop > 0) commands += ` H ${width} M 0 ${y}`;
    commands += ` H ${start} C ${middle} ${y} ${middle} ${node.y} ${end - 8} ${node.y}`;
  });
  commands += ` H ${to.x - to.width / 2 - 1}`;
  return svg("path", { class: feedback ? "edge feedback" : "edge", d: commands });
}

/** Returns a pane in which a drawing shrinks to fit, and the buttons that zoom it. */
function zoomable(drawing, width, height) {
  const maxScale = 2;
  const pane = html("div", { class: "pane", tabindex: 0, "aria-label": "The circuit" }, drawing);
  let scale = null;
  const fitting = () => Math.min(pane.offsetWidth / width, pane.offsetHeight / height, 1);
  const resize = () => {
    drawing.setAttribute("width", Math.floor(width * (scale ?? fitting())));
    drawing.setAttribute("height", Math.floor(height * (scale ?? fitting())));
  };
  /** Keeps the part of the drawing that is at a position in the window where it is. */
  const zoomBy = (factor, position) => {
    const [down, across] = positionOn(drawing, position);
    scale = clamp((scale ?? fitting()) * factor, fitting(), maxScale);
    if (scale === fitting()) scale = null;
    resize();
    const box = drawing.getBoundingClientRect();
    const [x, y] = [box.left + across * box.width, box.top + down * box.height];
    pane.scrollBy(x - position.clientX, y - position.clientY);
  };
  new ResizeObserver(resize).observe(pane, { box: "border-box" });
  pane.ondblclick = (event) => zoomBy(Math.max(1 / (scale ?? fitting()), 2), event);
  pane.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(wheelFactor(event), event);
  });
  pane.onpointermove = (event) => {
    if (event.buttons === 1) pane.scrollBy(-event.movementX, -event.movementY);
  };
  const button = (text, label, factor) => {
    const element = html("button", { title: label, "aria-label": label }, text);
    element.onclick = () => {
      const { left, top, right, bottom } = pane.getBoundingClientRect();
      zoomBy(factor, { clientX: (left + right) / 2, clientY: (top + bottom) / 2 });
    };
    return element;
  };
  const buttons = [
    button("−", "Zoom out", 0.5),
    button("+", "Zoom in", 2),
    button("fit", "Fit the window", 0),
  ];
  return { pane, buttons };
}

/** `room` has the width and height in which the drawing should be legible. */
export function drawCircuit(graph, fieldCount, room) {
  const nodes = graph.fields.map((field) => fieldNode(field)).concat(graph.kernels.map(kernelNode));
  // A state appears again for its next value, so that every edge can point to the right.
  const nextOf = new Map();
  const edges = graph.edges.map(({ from, to, feedback }) => {
    if (feedback && !nextOf.has(to)) nextOf.set(to, fieldNode(graph.fields[to], true));
    return { from: nodes[from], to: feedback ? nextOf.get(to) : nodes[to], feedback };
  });
  nodes.push(...nextOf.values());
  const { width, height, isWrapped } = layOut(nodes, edges, room);
  for (const { element, x, y, ...size } of nodes) {
    element.setAttribute("transform", `translate(${x - size.width / 2} ${y - size.height / 2})`);
  }

  const arrow = svg(
    "marker",
    { id: "arrow", refX: 5, refY: 3, markerWidth: 6, markerHeight: 6, orient: "auto" },
    svg("path", { d: "M0 0 6 3 0 6z" }),
  );
  const drawing = svg(
    "svg",
    { viewBox: `-2 -2 ${width + 4} ${height + 4}`, role: "img", "aria-label": "The circuit" },
    arrow,
  );
  for (const edge of edges) drawing.append(edgeElement(edge, width));
  for (const node of nodes) drawing.append(node.element);
  let caption = "Each box is one kernel, and holds the values that are fused in it.";
  if (isWrapped) caption += " Lines that end at the right go on at the left, further down.";
  if (graph.fields.length < fieldCount) {
    caption += ` These are the first ${graph.fields.length} of ${fieldCount} fields;`;
    caption += " --max-layout-probed-fields sets how many.";
  }
  const { pane, buttons } = zoomable(drawing, width + 4, height + 4);
  return [html("div", { class: "row" }, html("p", { class: "hint" }, caption), ...buttons), pane];
}
