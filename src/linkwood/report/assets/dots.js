// Paints the rows of the scatter. Each function takes their `xs` and `ys` in the canvas's pixels.

const MOST_ROUND_DOTS = 2000;
const FADED = 0.16;

const dotRadius = (n, area) =>
  clamp(Math.sqrt(area / n) / 4, 0.75, Math.min(2 + 30 / n ** 0.5, 4.5));

/** Noise and faded rows go first, so that the others lie on top. */
function eachRowBackToFront(state, paint) {
  const { labels } = state.clusters;
  const { emphasised, selected } = state;
  for (const front of [false, true]) {
    for (let row = 0; row < labels.length; row++) {
      const label = labels[row];
      const inFront = emphasised ? label === selected : label !== NOISE;
      if (inFront === front) paint(row, label, emphasised && !front);
    }
  }
}

function paintCircles(context, state, { xs, ys, radius }) {
  const { hollow } = state.data.scatter;
  context.lineWidth = radius / 3;
  eachRowBackToFront(state, (row, label, faded) => {
    const colour = state.palette.css(label);
    context.globalAlpha = faded ? FADED : 0.9;
    context.fillStyle = hollow?.[row] ? "#fff" : colour;
    context.strokeStyle = colour;
    context.beginPath();
    context.arc(xs[row], ys[row], radius * (hollow?.[row] ? 0.85 : 1), 0, 2 * Math.PI);
    context.fill();
    if (hollow?.[row]) context.stroke();
  });
  context.globalAlpha = 1;
}

/** Writes the pixels directly, which is many times quicker than paths. */
function paintPixels(context, state, { xs, ys, radius }) {
  const { hollow } = state.data.scatter;
  const { width, height } = context.canvas;
  const image = context.createImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const [disc, ring] = [stamp(0, radius, width), stamp(radius - 0.5, radius + 0.5, width)];
  const colours = state.palette.pixels;
  const fade = (Math.round(255 * FADED) << 24) | 0xffffff;
  eachRowBackToFront(state, (row, label, faded) => {
    const colour = faded ? colours[label + 1] & fade : colours[label + 1];
    const centre = Math.floor(ys[row]) * width + Math.floor(xs[row]);
    const offsets = hollow?.[row] ? ring : disc;
    for (let i = 0; i < offsets.length; i++) pixels[centre + offsets[i]] = colour;
  });
  context.putImageData(image, 0, 0);
}

/** The offsets of the pixels between two distances from a centre. */
function stamp(inner, outer, width) {
  const offsets = [];
  const reach = Math.floor(outer);
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      if (Math.hypot(x, y) >= inner && Math.hypot(x, y) <= outer) offsets.push(y * width + x);
    }
  }
  return Int32Array.from(offsets);
}
