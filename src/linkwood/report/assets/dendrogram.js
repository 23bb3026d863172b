// Draws the branch in view: its axis, lines, band of clusters and names.

const PIXELS_PER_NAME = 10.5;
const LONGEST_NAME = 118;
const BAND = 20;
const UPRIGHT_SCRIPTS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

class Dendrogram {
  constructor(state) {
    this.state = state;
    this.picture = byId("dendrogram");
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `11px ${getComputedStyle(this.picture).fontFamily}`;
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.picture;
    const { view, stretched } = this.state;
    const frame = { view, width, height, power: stretched ? 0.5 : 1 };
    if (Object.keys(frame).some((key) => frame[key] !== this[key])) {
      Object.assign(this, frame);
      this.layOut();
      refill(byId("tree-axis"), this.axis());
    }
    refill(byId("tree-lines"), this.lines(), this.supports());
    refill(byId("tree-leaves"), this.band(), this.leafNames(), this.marker());
  }

  layOut() {
    const { tree, data } = this.state;
    const { first, end } = this.view;
    Object.assign(this, outlineOf(tree, this.view, Math.max(this.width - 60, 50)));
    const heights = [...this.merges, ...this.tips].map((node) => node.height);
    this.hasInfinity = heights.includes(Infinity);
    this.highest = Math.max(0, ...heights.filter(Number.isFinite)) || 1;
    this.ceiling = this.highest * (this.hasInfinity ? 1.22 : 1.08);
    this.ticks = ticks(0, this.highest * 1.05, 8);
    if (this.power < 1) this.ticks.push(...ticks(0, this.ticks[1].value * 0.6, 2).slice(1));
    this.left = 12 + Math.max(44, ...this.ticks.map(({ text }) => this.widthOf(text)));
    this.right = Math.max(this.width - 4, this.left + 50);
    this.mostNames = Math.floor((this.right - this.left) / PIXELS_PER_NAME);
    const named = end - first <= this.mostNames ? [...data.order.subarray(first, end)] : [];
    this.names = named.map((row) => this.shortened(this.state.name(row)));
    const longest = Math.max(0, ...this.names.map((name) => this.widthOf(name)));
    this.top = 18;
    this.bottom = this.height - BAND - 12 - longest;
  }

  widthOf(text) {
    return this.ruler.measureText(text).width;
  }

  shortened(name) {
    if (this.widthOf(name) <= LONGEST_NAME) return name;
    const letters = [...name].slice(0, 60);
    while (this.widthOf(`${letters.join("")}…`) > LONGEST_NAME) letters.pop();
    return `${letters.join("")}…`;
  }

  x(share) {
    return this.left + share * (this.right - this.left);
  }

  xOfPosition(position) {
    return this.x((position - this.view.first) / (this.view.end - this.view.first));
  }

  y(height) {
    const drawn = height === Infinity ? this.highest * 1.16 : Math.min(height, this.ceiling);
    return this.bottom - (drawn / this.ceiling) ** this.power * (this.bottom - this.top);
  }

  heightAt(y) {
    return (
      clamp((this.bottom - y) / (this.bottom - this.top), 0, 1) ** (1 / this.power) * this.ceiling
    );
  }

  labelAt(position) {
    return this.state.clusters.labels[this.state.data.order[position]];
  }

  axis() {
    const marks = [...this.ticks, ...(this.hasInfinity ? [{ value: Infinity, text: "∞" }] : [])];
    return [
      svg("text", { class: "title end", x: this.left - 7, y: 9 }, "height"),
      ...marks.flatMap(({ value, text }) => [
        svg("path", { class: "grid", d: `M${this.left} ${this.y(value)}H${this.right}` }),
        svg("text", { class: "tick end", x: this.left - 7, y: this.y(value) }, text),
      ]),
    ];
  }

  /** One path for each cluster, one for the trunk, and a dashed one between separate parts. */
  lines() {
    const { palette, n, k } = this.state;
    const paths = new Map();
    const add = (key, d) => paths.set(key, (paths.get(key) ?? "") + d);
    const isCut = (node) => node.number >= n - k;
    for (const merge of this.merges) {
      const y = this.y(merge.height);
      const trunk = merge.height === Infinity ? "apart" : "trunk";
      const [from, to] = merge.sides.map((side) => this.x(side.x));
      add(isCut(merge) ? trunk : this.labelAt(merge.position), `M${from} ${y}H${to}`);
      for (const side of merge.sides) {
        const stem = `M${this.x(side.x)} ${y}V${this.y(side.height)}`;
        add(isCut(side) ? "trunk" : this.labelAt(side.position), stem);
      }
    }
    for (const tip of this.tips.filter(({ first, end }) => end - first > 1)) {
      const [from, to] = [tip.first + 0.5, tip.end - 0.5].map((at) => this.xOfPosition(at));
      const wedge = `M${this.x(tip.x)} ${this.y(tip.height)}L${from} ${this.bottom}H${to}Z`;
      const label = this.labelAt(tip.position);
      add(isCut(tip) && label !== NOISE ? "trunk" : label, wedge);
    }
    return [...paths].map(([key, d]) => {
      const colour = typeof key === "string" ? palette.trunk : palette.css(key);
      const kind = typeof key === "string" ? key : this.fading(key);
      const weight = this.tips.length > 100 ? 1.1 : 1.6;
      return svg("path", { class: kind, d, stroke: colour, fill: colour, "stroke-width": weight });
    });
  }

  fading(label) {
    return this.state.isFaded(label) ? "faded" : "";
  }

  /** The support of each merge that is wide enough to carry it. */
  supports() {
    const { support } = this.state.tree;
    const isWide = ({ sides }) => this.x(sides[1].x) - this.x(sides[0].x) > 36;
    const shown = this.merges.filter((merge) => support?.[merge.number] >= 0 && isWide(merge));
    return shown.map((merge) => {
      const place = { class: "support", x: this.x(merge.x) + 3, y: this.y(merge.height) - 4 };
      return svg("text", place, short(support[merge.number], Infinity, 2));
    });
  }

  /** The clusters under their leaves, with a number and a size where these fit. */
  band() {
    const { palette, clusters } = this.state;
    const { first, end } = this.view;
    const stride = Math.max((end - first) / (this.right - this.left), 1);
    const runs = [];
    for (let at = first; at < end; at += stride) {
      const label = this.labelAt(Math.floor(at));
      if (runs.at(-1)?.label !== label) runs.push({ label, from: at });
    }
    return runs.map(({ label, from }, i) => {
      const x = this.xOfPosition(from);
      const width = this.xOfPosition(runs[i + 1]?.from ?? end) - x;
      const [y, inset] = [this.bottom + 4, width > 6 ? 0.75 : 0];
      const box = { x: x + inset, y, width: width - 2 * inset, height: BAND };
      const sized = `${label}  ·  ${counted(clusters.size(label), "row")}`;
      const texts = label === NOISE ? ["noise"] : [sized, String(label)];
      const text = width > 9 && texts.find((each) => this.widthOf(each) * 1.1 + 3 < width);
      const middle = { x: x + width / 2, y: y + BAND / 2, fill: palette.ink(label) };
      return svg(
        "g",
        { class: `band ${this.fading(label)}`, "data-label": label },
        svg("rect", { ...box, rx: 4 * inset, fill: palette.css(label) }),
        text ? svg("text", middle, text) : null,
      );
    });
  }

  leafNames() {
    const upright = this.names.some((name) => UPRIGHT_SCRIPTS.test(name)) ? "upright" : "";
    return this.names.map((name, i) => {
      const position = this.view.first + i;
      const row = this.state.data.order[position];
      const place = `${this.xOfPosition(position + 0.5)} ${this.bottom + BAND + 9}`;
      const kind = row === this.state.marked ? "marked" : this.fading(this.labelAt(position));
      const transform = `translate(${place}) rotate(${upright ? 0 : -90})`;
      return svg("text", { class: `leaf ${kind} ${upright}`, transform, "data-row": row }, name);
    });
  }

  marker() {
    const position = this.state.data.order.indexOf(this.state.marked);
    if (position < this.view.first || position >= this.view.end) return null;
    const tip = `M${this.xOfPosition(position + 0.5)} ${this.bottom + 5}`;
    return svg("path", { class: "marker", d: `${tip}l-6 -12h12z` });
  }
}
