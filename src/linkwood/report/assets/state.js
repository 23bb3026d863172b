// What the reader has chosen. Each change redraws every view.

class State {
  constructor(data) {
    this.data = data;
    this.n = data.order.length;
    this.palette = new Palette(data.palette);
    this.views = [];
    // The cluster in detail is that of this row, so it lasts through a recut.
    this.anchor = 0;
    this.emphasised = false; // whether the other clusters fade
    this.marked = null; // a row that the pictures point out
    if (data.tree) {
      this.tree = new Tree(data.tree, data.order);
      this.view = this.tree.whole;
      this.minSize = data.tree.minSize;
      this.cutInto(data.tree.k, data.tree.height);
      // Heights go on a square-root scale where the first cut would lie on the floor.
      const top = this.tree.ceilings.findLast(Number.isFinite);
      this.stretched = this.tree.heightsAround(this.k).above < top / 12;
    } else {
      this.clusters = Clusters.of(data.labels, data.order);
    }
    this.anchor = this.clusters.labels.indexOf(this.clusters.used[0] ?? NOISE);
  }

  get selected() {
    return this.clusters.labels[this.anchor];
  }

  isFaded(label) {
    return this.emphasised && label !== this.selected;
  }

  /** Where a clustered row stands among all the names, which count dropped rows too. */
  place(row) {
    return this.data.rows ? this.data.rows[row] : row;
  }

  name(row) {
    return this.data.names[this.place(row)];
  }

  /** For each name, its clustered row, or -1 if it was dropped. */
  rowsOfNames() {
    const rows = new Int32Array(this.data.names.length).fill(-1);
    for (let row = 0; row < this.n; row++) rows[this.place(row)] = row;
    return rows;
  }

  change(values) {
    Object.assign(this, values);
    for (const view of this.views) view.draw();
  }

  /** `height` is null unless the cut was asked for by height. */
  cutInto(k, height = null, minSize = this.minSize) {
    k = clamp(k, 1, this.n);
    const same = k === this.k && minSize === this.minSize;
    this.change({ k, height, minSize, clusters: same ? this.clusters : this.tree.cut(k, minSize) });
  }

  cutAt(height) {
    this.cutInto(this.tree.countAt(height), height);
  }

  toggleCluster(label) {
    const emphasised = !(this.emphasised && label === this.selected);
    this.change({ anchor: this.clusters.labels.indexOf(label), emphasised, marked: null });
  }

  markRow(row) {
    this.change({ anchor: row, marked: row });
  }

  zoomTo(view) {
    this.change({ view });
  }
}
