// Each cluster's centre and what sets it apart, as evaluate/profiles.py defines them.
//
// The page holds sums over blocks of rows that no cut divides, up to as many clusters as blocks.
// A column of numbers has one sum in each block, and a column of text one for each level.

const MOST_DISTINCTIVE = 3;
const LEAST_EFFECT = 0.25; // standard deviations between a cluster and the other rows
const LEAST_SHARE_OF_LEVEL = 0.25;

class Profiles {
  constructor(state) {
    Object.assign(this, { state, profile: state.data.profile, typical: new Map() });
    this.columns = this.profile?.columns ?? [];
    this.weight = this.profile?.weights.reduce((sum, weight) => sum + weight);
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
    const { sums, counts, share } = this.totals(label);
    const entry = (column, at) => {
      const value = sums[at] / counts[at];
      const effect = spreads[at] > 0 ? (value - overall[at]) / spreads[at] || 0 : 0;
      const tells = Math.abs(effect) > LEAST_EFFECT * (1 - share) + 1e-9;
      return { column, value, overall: overall[at], effect, tells, sum: sums[at] };
    };
    return this.columns.map((column) => {
      if (!column.levels) return entry(column, column.at);
      const levels = column.levels.map((level, i) => ({ ...entry(column, column.at + i), level }));
      return this.ofText(column, levels);
    });
  }

  /** The level that a cluster has most in excess, or else its commonest. */
  ofText(column, levels) {
    if (!(levels[0]?.value >= 0)) return { column, value: NaN, overall: NaN, effect: 0 };
    const most = (entries, key) => entries.reduce((a, b) => (b[key] > a[key] ? b : a));
    const top = most(levels, "value");
    const rare = 1 - levels.reduce((sum, { value }) => sum + value, 0);
    const telling = levels.filter(
      ({ value, effect, sum }) =>
        value >= LEAST_SHARE_OF_LEVEL && effect > 0 && sum > this.profile.leastWeight,
    );
    const chosen = telling.length ? most(telling, "effect") : { ...top, tells: false };
    return { ...chosen, commonest: top.value >= rare ? top.level : undefined };
  }

  totals(label) {
    const { profile } = this;
    const { labels } = this.state.clusters;
    const { order } = this.state.data;
    const width = profile.overall.length;
    const [sums, counts] = [new Float64Array(width), new Float64Array(width)];
    let weight = 0;
    for (let block = 0; block < profile.starts.length; block++) {
      if (labels[order[profile.starts[block]]] !== label) continue;
      weight += profile.weights[block];
      for (let i = 0; i < width; i++) {
        sums[i] += profile.sums[block * width + i];
        counts[i] += profile.counts ? profile.counts[block * width + i] : profile.weights[block];
      }
    }
    return { sums, counts, share: weight / this.weight };
  }
}

const centreOf = ({ column, value, commonest }) =>
  column.levels ? userText(commonest ?? "–") : figure(value, column.step);

const byEffect = (entries) => [...entries].sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));

const distinctive = (entries) =>
  byEffect(entries.filter(({ tells }) => tells)).slice(0, MOST_DISTINCTIVE);
