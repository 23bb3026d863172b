// A tree and its cuts.
//
// Leaves stand at positions 0..n-1, and each merge closes the gap between two neighbours. Merges
// are numbered in the order in which cuts keep them, so a cut into k opens the last k - 1 gaps.
// A branch is {first, end}: the positions of its leaves.

/** Joins leaves by the merges in their gaps, of which the greatest is the root. */
function linkGaps(mergeAt) {
  const count = mergeAt.length;
  const [left, right, first, end] = [-1, -1, 0, count + 1].map((value) =>
    new Int32Array(count).fill(value),
  );
  const open = [];
  for (let gap = 0; gap < count; gap++) {
    while (open.length && mergeAt[open.at(-1)] < mergeAt[gap]) {
      left[gap] = open.pop();
      end[left[gap]] = gap + 1;
    }
    if (open.length) {
      right[open.at(-1)] = gap;
      first[gap] = open.at(-1) + 1;
    }
    open.push(gap);
  }
  return { left, right, first, end, root: open[0] ?? -1 };
}

class Tree {
  constructor({ gaps, heights, ceilings, support }, order) {
    Object.assign(this, { gaps, heights, support, order, n: order.length });
    this.ceilings = ceilings ?? heights;
    this.mergeAt = new Int32Array(gaps.length);
    gaps.forEach((gap, merge) => (this.mergeAt[gap] = merge));
    this.links = linkGaps(this.mergeAt);
    this.whole = { first: 0, end: this.n };
  }

  branchAt(gap) {
    return { first: this.links.first[gap], end: this.links.end[gap] };
  }

  /** The gaps of the merges from the root down to the smallest that holds `branch`. */
  pathTo({ first, end }) {
    const path = [];
    for (let gap = this.links.root; gap >= 0;) {
      path.push(gap);
      gap = end <= gap + 1 ? this.links.left[gap] : first > gap ? this.links.right[gap] : -1;
    }
    return path;
  }

  /** The number of clusters that a cut at this height leaves. */
  countAt(height) {
    let [low, high] = [0, this.n - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ceilings[middle] <= height) low = middle + 1;
      else high = middle;
    }
    return this.n - low;
  }

  /** The highest merge that a cut into k keeps, and the lowest that it undoes. */
  heightsAround(k) {
    const below = this.ceilings[this.n - k - 1] ?? 0;
    return { below, above: this.ceilings[this.n - k] ?? Infinity };
  }

  /** As Tree.cut in Python: clusters are numbered by their first rows, and small ones are -1. */
  cut(k, minSize) {
    const { n, order, mergeAt } = this;
    const labels = new Int32Array(n);
    const edges = new Int32Array(k + 1).fill(n, 1);
    for (let position = 0, group = 0; position < n; position++) {
      labels[order[position]] = group;
      if (position < n - 1 && mergeAt[position] >= n - k) edges[++group] = position + 1;
    }
    const [labelOf, starts, sizes] = [-1, 0, 0].map((value) => new Int32Array(k).fill(value));
    let count = 0;
    for (let row = 0; row < n; row++) {
      const group = labels[row];
      const size = edges[group + 1] - edges[group];
      if (labelOf[group] < 0 && size >= minSize) {
        starts[count] = edges[group];
        sizes[count] = size;
        labelOf[group] = count++;
      }
      labels[row] = labelOf[group];
    }
    return new Clusters(labels, starts.subarray(0, count), sizes.subarray(0, count));
  }
}
