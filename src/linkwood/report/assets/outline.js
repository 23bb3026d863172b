// Where the lines of a branch go, in a picture of a given width.

const PIXELS_PER_TWIG = 5;

/**
 * Returns the `merges` that there is room for, each with its two `sides`, and the `tips` they end
 * in. A tip is a leaf, or a run of leaves too close to tell apart. Every x is from 0 to 1.
 */
function outlineOf(tree, { first, end }, width) {
  const size = end - first;
  const gaps = highestGaps(tree, first, end, Math.ceil((size * PIXELS_PER_TWIG) / width));
  const edges = [first, ...gaps.map((gap) => gap + 1), end];
  const tips = edges.slice(1).map((to, i) => {
    const from = edges[i];
    const inner = highestGap(tree, from, to - 1);
    return {
      first: from,
      end: to,
      position: (from + to - 1) >> 1,
      x: ((from + to) / 2 - first) / size,
      number: tree.mergeAt[inner],
      height: inner < 0 ? 0 : tree.heights[tree.mergeAt[inner]],
    };
  });
  const merges = gaps.map((gap) => {
    const number = tree.mergeAt[gap];
    return { gap, number, position: gap, height: tree.heights[number] };
  });
  const links = linkGaps(merges.map((merge) => merge.number));
  merges.forEach((merge, i) => {
    merge.sides = [merges[links.left[i]] ?? tips[i], merges[links.right[i]] ?? tips[i + 1]];
    for (const side of merge.sides) side.parent = merge;
  });
  merges.sort((a, b) => a.number - b.number);
  for (const merge of merges) merge.x = (merge.sides[0].x + merge.sides[1].x) / 2;
  return { merges, tips, root: merges.at(-1) };
}

/** The gap of the last merge in each run of `stride` gaps. */
function highestGaps(tree, first, end, stride) {
  const gaps = [];
  for (let from = first; from < end - 1; from += stride) {
    gaps.push(highestGap(tree, from, Math.min(from + stride, end - 1)));
  }
  return gaps;
}

function highestGap({ mergeAt }, from, to) {
  let best = -1;
  for (let gap = from; gap < to; gap++) if (best < 0 || mergeAt[gap] > mergeAt[best]) best = gap;
  return best;
}
