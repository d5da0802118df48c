// From numbers to pixels. A palette is 256 colours, as R, G, B, R, G, B...
import { sharpContext } from "./dom.js";
import { clamp } from "./numbers.js";
import { Scale } from "./scale.js";

/** The colour of NaN and infinity, which no colour map contains. */
const notFiniteColour = [255, 0, 200];
export const notFiniteStyle = `rgb(${notFiniteColour})`;
/** The colour of values that a log scale cannot show. */
const notPositiveColour = [96, 102, 114];

const paletteOf = (colourAt) => Array.from({ length: 256 }, (_, k) => colourAt(k / 255)).flat();

/** Hues of about equal lightness, from -π to π, so that brightness is free for the magnitude. */
export const phasePalette = paletteOf((fraction) =>
  [0, 1, 2].map((channel) => 160 - 95 * Math.cos(2 * Math.PI * (fraction - channel / 3))),
);

export const grayPalette = paletteOf((fraction) => Array(3).fill(255 * fraction));

function putPixels(canvas, columns, rows, fill) {
  if (canvas.width !== columns) canvas.width = columns;
  if (canvas.height !== rows) canvas.height = rows;
  const image = new ImageData(columns, rows);
  fill(image.data.fill(255));
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** `brightness` may dim each pixel, by a factor from 0 to 1. */
export function drawLevels(canvas, [rows, columns], levels, scale, palette, brightness) {
  putPixels(canvas, columns, rows, (pixels) => {
    for (let k = 0; k < levels.length; ++k) {
      if (!Number.isFinite(levels[k]) || !scale.accepts(levels[k])) {
        pixels.set(Number.isFinite(levels[k]) ? notPositiveColour : notFiniteColour, 4 * k);
        continue;
      }
      const first = 3 * Math.round(255 * clamp(scale.fractionOf(levels[k]), 0, 1));
      const factor = brightness ? brightness(k) : 1;
      pixels[4 * k] = factor * palette[first];
      pixels[4 * k + 1] = factor * palette[first + 1];
      pixels[4 * k + 2] = factor * palette[first + 2];
    }
  });
}

export function drawRgb(canvas, [rows, columns], reals) {
  putPixels(canvas, columns, rows, (pixels) => {
    for (let k = 0; k < rows * columns; ++k) {
      const isFinite = Number.isFinite(reals[3 * k] + reals[3 * k + 1] + reals[3 * k + 2]);
      for (let channel = 0; channel < 3; ++channel) {
        pixels[4 * k + channel] = isFinite
          ? 255 * reals[3 * k + channel]
          : notFiniteColour[channel];
      }
    }
  });
}

export function drawPalette(canvas, palette) {
  const ramp = Float32Array.from({ length: 256 }, (_, k) => k);
  drawLevels(canvas, [1, 256], ramp, new Scale(0, 255), palette);
}

/**
 * Draws a grid of arrows. `vectorAt` gives the vector at a position, both as [down, across]. A
 * vector of length `longest` spans one cell of the grid.
 */
export function drawArrows(canvas, [rows, columns], vectorAt, longest) {
  const context = sharpContext(canvas);
  const [height, width] = [canvas.clientHeight, canvas.clientWidth];
  const wantedSpacing = 20;
  const down = Math.min(Math.ceil(height / wantedSpacing), rows);
  const across = Math.min(Math.ceil(width / wantedSpacing), columns);
  const scale = (0.95 * Math.min(height / down, width / across)) / longest;
  for (let cell = 0; cell < down * across; ++cell) {
    const position = [(Math.floor(cell / across) + 0.5) / down, ((cell % across) + 0.5) / across];
    const [dy, dx] = vectorAt(position).map((part) => part * scale);
    const length = Math.hypot(dx, dy);
    if (!(length > 1.5)) continue;
    const [y, x] = [position[0] * height + dy / 2, position[1] * width + dx / 2];
    const barb = Math.min(0.45, 5 / length);
    context.moveTo(x - dx, y - dy);
    context.lineTo(x, y);
    context.moveTo(x - barb * (dx + 0.6 * dy), y - barb * (dy - 0.6 * dx));
    context.lineTo(x, y);
    context.lineTo(x - barb * (dx - 0.6 * dy), y - barb * (dy + 0.6 * dx));
  }
  strokeOutlined(context, "#fff", 1.1);
}

/** Strokes the current path with a dark outline, so that it shows on any colour. */
export function strokeOutlined(context, colour, width) {
  context.lineCap = context.lineJoin = "round";
  for (const [strokeStyle, lineWidth] of [
    ["#0007", width + 1.5],
    [colour, width],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}
