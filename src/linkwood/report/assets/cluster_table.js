// A line for each cluster: its size, centre, distinctive columns and typical rows.

const MOST_CENTRES_SHOWN = 6;

class ClusterTable {
  constructor(state, profiles) {
    Object.assign(this, { state, profiles, bySize: false });
    this.pager = new Pager(byId("cluster-pages"), 12, () => this.draw());
  }

  draw() {
    const { state, profiles } = this;
    const listed = this.listed();
    if (this.anchor !== state.anchor) this.pager.reveal(listed.indexOf(state.selected));
    this.anchor = state.anchor;
    const labels = this.pager.take(listed);
    const few = profiles.isKnown && profiles.columns.length <= MOST_CENTRES_SHOWN;
    this.columns = few ? profiles.columns : [];
    this.hasTypical = Boolean(state.data.typical);
    this.largest = state.clusters.sizes.reduce((a, b) => Math.max(a, b), state.clusters.noise);
    byId("clusters").style.setProperty("--digits", `${whole(this.largest).length}ch`);
    refill(
      byId("clusters"),
      this.head(),
      html(
        "tbody",
        {},
        labels.map((l) => this.line(l)),
      ),
    );
    byId("clusters-note").textContent = profiles.excuse;
  }

  listed() {
    const { used, sizes, noise } = this.state.clusters;
    const labels = new Int32Array(used.length + (noise ? 1 : 0)).fill(NOISE);
    labels.set(this.bySize ? used.slice().sort((a, b) => sizes[b] - sizes[a] || a - b) : used);
    return labels;
  }

  head() {
    const sorter = (name, bySize, direction) => {
      const onclick = () => {
        this.bySize = bySize;
        this.pager.reveal(0);
        this.draw();
      };
      const inForce = this.bySize === bySize;
      const button = html("button", { "data-key": name, title: "Sort", onclick }, name);
      if (inForce && this.state.clusters.used.length > 1) button.append(bySize ? " ↓" : " ↑");
      return html("th", { "aria-sort": inForce ? direction : "none" }, button);
    };
    const cells = [
      sorter("Cluster", false, "ascending"),
      sorter("Rows", true, "descending"),
      ...this.columns.map(({ name }) =>
        html("th", { class: "figure", title: "The cluster's centre" }, userText(name)),
      ),
      this.profiles.isKnown && html("th", {}, "Set apart by"),
      this.hasTypical && html("th", {}, "Typical rows"),
    ];
    return html("thead", {}, html("tr", {}, cells));
  }

  line(label) {
    const { state, profiles } = this;
    const isSelected = state.emphasised && label === state.selected;
    const chip = state.palette.chip(label);
    const entries = profiles.isKnown ? profiles.of(label) : [];
    const items = (children) => html("td", {}, html("div", { class: "items" }, children));
    return html(
      "tr",
      { class: isSelected ? "selected" : "", onclick: () => state.toggleCluster(label) },
      html("th", {}, html("button", { "data-key": label, "aria-pressed": isSelected }, chip)),
      html("td", {}, this.size(label)),
      entries.slice(0, this.columns.length).map((entry) => this.centre(entry)),
      profiles.isKnown && items(distinctive(entries).map((entry) => this.trait(entry))),
      this.hasTypical && items(profiles.typicalRows(label).map((row) => this.typical(row))),
    );
  }

  size(label) {
    const size = this.state.clusters.size(label);
    const width = `${(100 * size) / this.largest}%`;
    return html(
      "div",
      { class: "size" },
      html("span", {}, whole(size)),
      html("span", { class: "muted" }, percent(size / this.state.n)),
      html("span", { class: "bar", style: { width, background: this.state.palette.css(label) } }),
    );
  }

  centre(entry) {
    const strength = entry.column.levels ? 0 : clamp(entry.effect, -2, 2) / 6;
    const tint = strength > 0 ? `rgb(230 110 50 / ${strength})` : `rgb(50 125 210 / ${-strength})`;
    return html("td", { class: "figure", style: { background: tint } }, centreOf(entry));
  }

  trait({ column, level, effect }) {
    if (column.levels) return html("span", {}, userText(column.name), " = ", userText(level));
    const word = effect > 0 ? "high" : "low";
    return html("span", {}, html("span", { class: word }, word), " ", userText(column.name));
  }

  typical(row) {
    const onclick = (event) => {
      event.stopPropagation();
      this.state.markRow(row);
    };
    return html("button", { "data-key": `row${row}`, onclick }, userText(this.state.name(row)));
  }
}
