// Moving about in the dendrogram, by pointer and by keyboard.

class Zoom {
  constructor(state, dendrogram) {
    Object.assign(this, { state, dendrogram, current: null });
    const area = byId("branches");
    area.onpointermove = (event) => this.hover(event);
    area.onpointerleave = area.onblur = () => this.point(null);
    area.onclick = (event) => this.click(event);
    area.onfocus = () => this.announce(this.current ?? dendrogram.root);
    area.onkeydown = (event) => this.press(event);
    byId("stretch").onchange = ({ target }) => state.change({ stretched: target.checked });
    byId("zoom-out").onclick = () => this.out();
    byId("zoom-reset").onclick = () => state.zoomTo(state.tree.whole);
    byId("zoom-cluster").onclick = () => this.around(state.clusters.branch(state.selected), 0);
  }

  draw() {
    const { view, n, selected } = this.state;
    const size = view.end - view.first;
    for (const id of ["zoom-out", "zoom-reset"]) byId(id).ariaDisabled = size === n;
    byId("stretch").checked = this.state.stretched;
    byId("zoom-cluster").hidden = selected === NOISE;
    byId("tree-note").textContent =
      size < n
        ? `A branch with ${whole(size)} of ${whole(n)} rows`
        : "Drag the line to cut. Click a branch to zoom.";
    this.point(null);
  }

  /** Zooms to the largest branch of at most `most` leaves around another, or else the smallest. */
  around(branch, most) {
    const { tree } = this.state;
    const path = tree.pathTo(branch);
    const gap = path.find((each) => tree.links.end[each] - tree.links.first[each] <= most);
    if (path.length) this.state.zoomTo(tree.branchAt(gap ?? path.at(-1)));
  }

  toRow(row) {
    const first = this.state.data.order.indexOf(row);
    // The axis of a branch may take a little more room than the present one.
    if (this.state.n > this.dendrogram.mostNames) {
      this.around({ first, end: first + 1 }, this.dendrogram.mostNames - 4);
    }
  }

  /** Goes up to a branch that is larger by half, so that a chain takes few steps. */
  out() {
    const { tree, view } = this.state;
    const isLarger = (gap) =>
      tree.links.end[gap] - tree.links.first[gap] >= 1.5 * (view.end - view.first);
    const gap = tree.pathTo(view).findLast(isLarger);
    this.state.zoomTo(gap === undefined ? tree.whole : tree.branchAt(gap));
  }

  /** The merge whose bar, or the stem above it, is nearest to the pointer. */
  mergeNear(event) {
    const { dendrogram } = this;
    const box = dendrogram.picture.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    let [nearest, least] = [null, 24];
    for (const merge of y < dendrogram.bottom ? dendrogram.merges : []) {
      const [from, to] = merge.sides.map((side) => dendrogram.x(side.x));
      const [level, above] = [merge, merge.parent ?? merge].map((m) => dendrogram.y(m.height));
      const distance = Math.min(
        Math.hypot(x - clamp(x, from, to), y - level),
        Math.hypot(x - dendrogram.x(merge.x), y - clamp(y, above, level)) + 1,
      );
      if (distance < least) [nearest, least] = [merge, distance];
    }
    return nearest;
  }

  hover(event) {
    const { row } = event.target.dataset;
    this.point(this.mergeNear(event));
    if (this.current) showTip(event, this.describe(this.current));
    else if (row) showTip(event, this.state.name(Number(row)));
  }

  click(event) {
    const { row, label } = event.target.closest("[data-row], [data-label]")?.dataset ?? {};
    const merge = this.mergeNear(event);
    if (row) this.state.markRow(Number(row));
    else if (label) this.state.toggleCluster(Number(label));
    else if (merge) this.state.zoomTo(this.state.tree.branchAt(merge.gap));
  }

  press(event) {
    const from = this.current ?? this.dendrogram.root;
    if (!from) return;
    const moves = { ArrowLeft: from.sides[0], ArrowRight: from.sides[1], ArrowUp: from.parent };
    if (event.key === "Enter") this.state.zoomTo(this.state.tree.branchAt(from.gap));
    else if (event.key === "Escape" || event.key === "Backspace") this.out();
    else if (!(event.key in moves)) return;
    event.preventDefault();
    const next = event.key in moves ? moves[event.key] : this.dendrogram.root;
    this.announce(next?.sides ? next : from);
  }

  announce(merge) {
    this.point(merge);
    if (merge) byId("spoken").textContent = this.describe(merge);
  }

  describe({ gap, number, height }) {
    const { tree } = this.state;
    const { first, end } = tree.branchAt(gap);
    const support = tree.support ? `, support ${short(tree.support[number])}` : "";
    return `${counted(end - first, "row")}, height ${short(height, Infinity, 4)}${support}`;
  }

  /** Shades the branch that a click or Enter would zoom into. */
  point(merge) {
    const { dendrogram } = this;
    this.current = merge;
    hideTip();
    if (!merge) return refill(byId("tree-shade"));
    const { first, end } = this.state.tree.branchAt(merge.gap);
    const [x, y] = [dendrogram.xOfPosition(first), dendrogram.y(merge.height) - 5];
    const [width, height] = [dendrogram.xOfPosition(end) - x, dendrogram.bottom - y];
    refill(byId("tree-shade"), svg("rect", { x, y, width, height, rx: 4 }));
  }
}
