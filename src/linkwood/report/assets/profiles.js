// Each cluster's centre and what sets it apart, as evaluate/profiles.py defines them.
//
// The page holds sums over blocks of rows that no cut divides, up to `mostClusters` clusters.
// A column of numbers has one sum in each block, and a column of text one for each level.

const MOST_DISTINCTIVE = 3;

class Profiles {
  constructor(state) {
    Object.assign(this, { state, profile: state.data.profile, typical: new Map() });
    this.columns = this.profile?.columns ?? [];
    for (const column of this.columns) column.step = this.profile.spreads[column.at] / 3;
    const { first = [], end, rows } = state.data.typical ?? {};
    first.forEach((from, i) => {
      const width = rows.length / first.length;
      this.typical.set(`${from}-${end[i]}`, rows.subarray(i * width, (i + 1) * width));
    });
  }

  get isKnown() {
    return Boolean(this.profile) && !(this.state.k > this.profile.starts.length);
  }

  get excuse() {
    if (this.isKnown || !this.profile) return "";
    return `This file has profiles for up to ${whole(this.profile.starts.length)} clusters.`;
  }

  typicalRows(label) {
    if (label === NOISE) return [];
    const { first, end } = this.state.clusters.branch(label);
    if (end - first === 1) return [this.state.data.order[first]];
    return [...(this.typical.get(`${first}-${end}`) ?? [])].filter((row) => row >= 0);
  }

  /** For each column: the cluster's `value`, the `overall` one, and their difference in SDs. */
  of(label) {
    const { overall, spreads } = this.profile;
    const means = this.means(label);
    return this.columns.map((column) => {
      const entry = (at) => ({
        column,
        level: column.levels?.[at - column.at],
        value: means[at],
        overall: overall[at],
        effect: spreads[at] > 0 ? (means[at] - overall[at]) / spreads[at] : 0,
      });
      if (!column.levels) return entry(column.at);
      const levels = column.levels.map((_, i) => entry(column.at + i));
      const most = (key) => levels.reduce((a, b) => (b[key] > a[key] ? b : a));
      const unlisted = 1 - levels.reduce((sum, each) => sum + each.value, 0);
      const commonest = most("value").value >= unlisted ? most("value").level : "–";
      return { ...most("effect"), commonest };
    });
  }

  means(label) {
    const { starts, sums, counts, overall } = this.profile;
    const { labels } = this.state.clusters;
    const { order } = this.state.data;
    const width = overall.length;
    const [total, count] = [new Float64Array(width), new Float64Array(width)];
    // Without empty cells a block has one count for all its columns.
    const perColumn = counts.length === sums.length;
    for (let block = 0; block < starts.length; block++) {
      if (labels[order[starts[block]]] !== label) continue;
      for (let i = 0; i < width; i++) {
        total[i] += sums[block * width + i];
        count[i] += counts[perColumn ? block * width + i : block];
      }
    }
    return total.map((sum, i) => sum / count[i]);
  }
}

const centreOf = ({ column, value, commonest }) =>
  column.levels ? userText(commonest) : figure(value, column.step);

const strength = (entry) => Math.abs(entry.effect) || 0;

const byEffect = (entries) => [...entries].sort((a, b) => strength(b) - strength(a));

const distinctive = (entries) =>
  byEffect(entries.filter((entry) => strength(entry) >= 0.3)).slice(0, MOST_DISTINCTIVE);
