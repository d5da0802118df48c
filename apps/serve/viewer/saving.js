// Saves a card as a picture, and numbers as CSV.
import { snapshot } from "./api.js";
import { titleOf } from "./axis.js";
import { html } from "./dom.js";
import { nameOfReal } from "./metadata.js";
import { formatCount, lengthOf, product, realsOf } from "./numbers.js";

const maxCsvNumbers = 2 ** 22;
const pixelsPerCssPixel = 2;
const notInPicture = "button, input, select, .tools, .pointed, .ring, .control";

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name.replace(/[^\p{L}\p{N}_.-]/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The apostrophe keeps a spreadsheet from taking a title for a formula. */
const quoted = (text) => `"${text.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;

/** Returns digits that read back as the same number, and no more than a float needs. */
function numberText(value, isFloat) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  for (let digits = 7; isFloat && digits <= 9; ++digits) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}

/** Each column is a title and its numbers. */
export function csvOf(columns) {
  const lines = [`${columns.map(([title]) => quoted(title))}\n`];
  for (let row = 0; row < columns[0][1].length; ++row) {
    const cells = columns.map(([, values]) =>
      numberText(values[row], values instanceof Float32Array),
    );
    lines.push(`${cells}\n`);
  }
  return new Blob([lines.join("")], { type: "text/csv" });
}

/** Fetches a part of a field, and returns its time and a table with a row for each point. */
export async function tableOf(field, index) {
  const [counts, each] = [index.map(lengthOf), realsOf(field)];
  const rows = product(counts);
  if (rows * each > maxCsvNumbers) {
    const [size, limit] = [rows * each, maxCsvNumbers].map(formatCount);
    throw new Error(
      `That is ${size} numbers, and the limit for CSV is ${limit}. Save .npy, or zoom in.`,
    );
  }
  const { time, reals } = await snapshot(field, index);
  const coordinates = field.axes.map((axis, k) => {
    const [start, run] = [[index[k]].flat()[0], product(counts.slice(k + 1))];
    const valueIn = (row) => axis.valueAt(start + (Math.floor(row / run) % counts[k]));
    return [axis.title, new Float64Array(rows).map((_, row) => valueIn(row))];
  });
  const values = Array.from({ length: each }, (_, place) => [
    titleOf({ name: nameOfReal(field, place), units: field.units }),
    new reals.constructor(rows).map((_, row) => reals[row * each + place]),
  ]);
  return { time, blob: csvOf([...coordinates, ...values]) };
}

/** Draws text word by word, where the browser has laid each out. */
function paintText(context, node, style) {
  context.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  context.fillStyle = style.color;
  const range = new Range();
  for (const word of node.data.matchAll(/[^\s–-]+|[–-]/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const { left, top } = range.getClientRects()[0] ?? {};
    context.fillText(word[0], left, top + context.measureText(word[0]).fontBoundingBoxAscent);
  }
}

function paint(context, element) {
  const style = getComputedStyle(element);
  if (style.display === "none" || element.matches(notInPicture)) return;
  const { left, top, width, height } = element.getBoundingClientRect();
  context.fillStyle = style.backgroundColor;
  context.fillRect(left, top, width, height);
  if (element instanceof HTMLCanvasElement && element.width > 0 && element.height > 0) {
    context.imageSmoothingEnabled = style.imageRendering !== "pixelated";
    context.save();
    if (element.matches(".flipped canvas")) context.transform(1, 0, 0, -1, 0, 2 * top + height);
    context.drawImage(element, left, top, width, height);
    context.restore();
  }
  for (const node of element.childNodes) {
    if (node instanceof Text) paintText(context, node, style);
    else paint(context, node);
  }
}

/** Returns a PNG of a card down to its tools: the picture or plot, with its axes and legends. */
export function pictureOf(card) {
  const { left, top, width } = card.getBoundingClientRect();
  const height = card.querySelector(".tools").getBoundingClientRect().top - top;
  const canvas = html("canvas");
  [canvas.width, canvas.height] = [width, height].map((side) => side * pixelsPerCssPixel);
  const context = canvas.getContext("2d");
  context.scale(pixelsPerCssPixel, pixelsPerCssPixel);
  context.translate(-left, -top);
  paint(context, card);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
