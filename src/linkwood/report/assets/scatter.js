// The rows in the plane of plot/projection.py, with the clusters' numbers and the method's marks.

const LEVELS = 65535; // of a packed coordinate
const MOST_NUMBERED = 40;
const ROWS_TO_COVER = 300; // a smaller cluster could vanish under its number
const MOST_STRETCH = 2.5;

/** Of eight places around a point, and perhaps the point, the one that covers least. */
function clearestAround([x, y], obstacles, mayCover) {
  const places = [1, 3, 7, 5, 0, 4, 2, 6].map((eighth) => {
    const angle = (eighth * Math.PI) / 4;
    return [x + 16 * Math.cos(angle), Math.max(y - 16 * Math.sin(angle), 11)];
  });
  if (mayCover) places.unshift([x, y]);
  const costs = places.map(([x, y]) =>
    obstacles
      .filter(({ at, reach }) => (at[0] - x) ** 2 + (at[1] - y) ** 2 < reach ** 2)
      .reduce((sum, { cost }) => sum + cost, 0),
  );
  return places[costs.indexOf(Math.min(...costs))];
}

class Scatter {
  constructor(state) {
    Object.assign(this, { state, plane: state.data.scatter, canvas: byId("dots") });
    this.canvas.onpointerleave = hideTip;
    this.canvas.onpointermove = (event) => {
      const row = this.rowNear(event);
      if (row === null) return hideTip();
      showTip(event, state.palette.chip(state.clusters.labels[row]), userText(state.name(row)));
    };
    this.canvas.onclick = (event) => {
      const row = this.rowNear(event);
      if (row === null) state.change({ marked: null, emphasised: false });
      else state.markRow(row);
    };
  }

  draw() {
    const { state, canvas } = this;
    if (canvas.clientWidth < LEAST_WIDTH) return;
    const size = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
    const shown = [...size, state.clusters, state.emphasised && state.selected];
    if (String(size) !== this.size) this.layOut(...size);
    if (shown.some((each, i) => each !== this.shown?.[i])) {
      const context = canvas.getContext("2d", { willReadFrequently: true });
      context.clearRect(0, 0, canvas.width, canvas.height);
      (state.n <= MOST_ROUND_DOTS ? paintCircles : paintPixels)(context, state, this.dots);
      refill(byId("scatter-marks"), this.marks(), this.numbers());
    }
    Object.assign(this, { shown, size: String(size) });
    refill(byId("scatter-marked"), state.marked !== null && this.marker(state.marked));
  }

  layOut(width, height, ratio) {
    const { x, y } = this.plane;
    const letters = (axis) => Math.max(...ticks(axis.low, axis.high, 7).map((t) => t.text.length));
    const left = 34 + 6.4 * letters(y);
    const box = { left, right: width - 6, top: 6, bottom: height - 40 };
    const [[xLow, xHigh], [yLow, yHigh]] = this.limits((box.right - left) / (box.bottom - box.top));
    this.x = (value) => left + ((value - xLow) / (xHigh - xLow)) * (box.right - left);
    this.y = (value) => box.bottom - ((value - yLow) / (yHigh - yLow)) * (box.bottom - box.top);
    const pixels = ({ levels, low, high }, scale) => {
      const [from, to] = [scale(low) * ratio, scale(high) * ratio];
      return new Float32Array(levels).map((level) => from + (level / LEVELS) * (to - from));
    };
    const radius = dotRadius(this.state.n, width * height) * ratio;
    this.dots = { xs: pixels(x, this.x), ys: pixels(y, this.y), radius, ratio };
    Object.assign(this.canvas, { width: width * ratio, height: height * ratio });
    const xTicks = ticks(xLow, xHigh, clamp((width - left) / (7 * letters(x) + 22), 2, 10));
    refill(byId("scatter-axes"), this.axes(box, xTicks, ticks(yLow, yHigh, 7)));
    refill(byId("scatter-cells"), this.cells());
  }

  /** Keeps distances true, unless that would flatten the picture. */
  limits(shape) {
    const { x, y } = this.plane;
    const stretch = ((y.high - y.low) / (x.high - x.low)) * shape;
    const factor = stretch > 1 / MOST_STRETCH && stretch < MOST_STRETCH ? stretch : 1;
    const widened = ({ low, high }, by) => {
      const margin = ((high - low) * (1.1 * Math.max(by, 1) - 1)) / 2;
      return [low - margin, high + margin];
    };
    return [widened(x, factor), widened(y, 1 / factor)];
  }

  axes({ left, right, top, bottom }, xTicks, yTicks) {
    const turned = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
    return [
      ...xTicks.flatMap(({ value, text }) => [
        svg("path", { class: "grid", d: `M${this.x(value)} ${top}V${bottom}` }),
        svg("text", { class: "tick", x: this.x(value), y: bottom + 11 }, text),
      ]),
      ...yTicks.flatMap(({ value, text }) => [
        svg("path", { class: "grid", d: `M${left} ${this.y(value)}H${right}` }),
        svg("text", { class: "tick end", x: left - 6, y: this.y(value) }, text),
      ]),
      svg("text", { class: "title", x: (left + right) / 2, y: bottom + 31 }, this.plane.x.title),
      svg("text", { class: "title", transform: turned }, this.plane.y.title),
    ];
  }

  /** A grid method's dense cells. */
  cells() {
    if (!this.plane.cells) return [];
    const { xEdges, yEdges, labels } = this.plane.cells;
    const [xs, ys] = [xEdges.map(this.x), yEdges.map(this.y)];
    const paths = new Map();
    labels.forEach((label, cell) => {
      if (label === NOISE) return;
      const [i, j] = [Math.floor(cell / (ys.length - 1)), cell % (ys.length - 1)];
      const square = `M${xs[i]} ${ys[j]}H${xs[i + 1]}V${ys[j + 1]}H${xs[i]}Z`;
      paths.set(label, (paths.get(label) ?? "") + square);
    });
    return [...paths].map(([label, d]) => svg("path", { d, fill: this.state.palette.css(label) }));
  }

  /** The method's centres, medoids or representatives. */
  marks() {
    const { xs = [], ys } = this.plane.marks ?? {};
    const r = xs.length > MOST_NUMBERED ? 3.5 : 5.5;
    const diamond = (x, i) =>
      `M${this.x(x)} ${this.y(ys[i]) - r}l${r} ${r} -${r} ${r} -${r} -${r}z`;
    return svg("path", { class: "marker", d: Array.from(xs, diamond).join("") });
  }

  /** Each number stands by the member nearest to its cluster's mean, so also on a ring. */
  numbers() {
    const { clusters, palette } = this.state;
    if (clusters.used.length > MOST_NUMBERED) return [];
    const { xs = [], ys } = this.plane.marks ?? {};
    const obstacles = [
      ...Array.from(xs, (x, i) => ({ at: [this.x(x), this.y(ys[i])], reach: 15, cost: 5 })),
      ...Array.from(this.state.n > MOST_ROUND_DOTS ? [] : this.state.data.order, (row) => {
        return { at: this.placeOf(row), reach: 14, cost: 1 };
      }),
    ];
    const bySize = [...clusters.used].sort((a, b) => clusters.size(b) - clusters.size(a));
    return bySize.map((label) => {
      const middle = this.placeOf(this.middleRow(label));
      const [x, y] = clearestAround(middle, obstacles, clusters.size(label) > ROWS_TO_COVER);
      obstacles.push({ at: [x, y], reach: 20, cost: 100 });
      return svg(
        "g",
        { class: `number ${this.state.isFaded(label) ? "faded" : ""}` },
        svg("circle", { cx: x, cy: y, r: 9.5, stroke: palette.css(label) }),
        svg("text", { x, y }, String(label)),
      );
    });
  }

  middleRow(label) {
    const { first, end } = this.state.clusters.branch(label);
    const rows = this.state.data.order.subarray(first, end);
    const mean = (values) => rows.reduce((sum, row) => sum + values[row], 0) / rows.length;
    return this.nearest(rows, mean(this.dots.xs), mean(this.dots.ys), Infinity);
  }

  nearest(rows, x, y, reach) {
    const { xs, ys } = this.dots;
    let [nearest, least] = [null, reach ** 2];
    for (let i = 0; i < rows.length; i++) {
      const square = (xs[rows[i]] - x) ** 2 + (ys[rows[i]] - y) ** 2;
      if (square < least) [nearest, least] = [rows[i], square];
    }
    return nearest;
  }

  rowNear({ offsetX, offsetY }) {
    const { ratio } = this.dots;
    return this.nearest(this.state.data.order, offsetX * ratio, offsetY * ratio, 14 * ratio);
  }

  placeOf(row) {
    return [this.dots.xs[row] / this.dots.ratio, this.dots.ys[row] / this.dots.ratio];
  }

  marker(row) {
    const [x, y] = this.placeOf(row);
    const side = x > this.canvas.clientWidth / 2 ? -1 : 1;
    const place = { x: x + 13 * side, y, "text-anchor": side < 0 ? "end" : "start" };
    return [
      svg("circle", { cx: x, cy: y, r: 8 }),
      svg("text", place, [...this.state.name(row)].slice(0, 30).join("")),
    ];
  }
}
