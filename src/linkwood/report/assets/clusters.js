// Each row's label. A cluster's rows are consecutive in the page's `order`.

const NOISE = -1;

class Clusters {
  constructor(labels, starts, sizes) {
    Object.assign(this, { labels, starts, sizes });
    this.noise = labels.length - sizes.reduce((sum, size) => sum + size, 0);
    this.used = indices(sizes.length).filter((label) => sizes[label] > 0);
  }

  /** For labels that no tree gave, whose rows are in the order of their labels. */
  static of(labels, order) {
    const count = labels[order.at(-1)] + 1;
    const [starts, sizes] = [new Int32Array(count), new Int32Array(count)];
    order.forEach((row, position) => {
      if (labels[row] !== NOISE && sizes[labels[row]]++ === 0) starts[labels[row]] = position;
    });
    return new Clusters(labels, starts, sizes);
  }

  size(label) {
    return label === NOISE ? this.noise : this.sizes[label];
  }

  branch(label) {
    return { first: this.starts[label], end: this.starts[label] + this.sizes[label] };
  }

  members(label) {
    const rows = new Int32Array(this.size(label));
    for (let row = 0, found = 0; found < rows.length; row++) {
      if (this.labels[row] === label) rows[found++] = row;
    }
    return rows;
  }
}
