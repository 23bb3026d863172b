// The rows of the selected cluster, or those that a search finds.

const searchable = (text) => text.normalize("NFKC").toLowerCase();

class Members {
  constructor(state, zoom) {
    Object.assign(this, { state, zoom, found: null });
    this.pager = new Pager(byId("member-pages"), 60, () => this.draw());
    const longest = state.data.names.reduce((most, name) => Math.max(most, name.length), 0);
    byId("members").style.setProperty("--width", `min(${clamp(longest + 6, 11, 28)}ch, 47%)`);
    byId("search").oninput = () => this.search();
    byId("search").onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) this.goTo(this.found?.[0]);
    };
  }

  /** Finds the names that hold the query. One that equals it comes first. */
  search() {
    const query = searchable(byId("search").value.trim());
    this.keys ??= this.state.data.names.map(searchable);
    this.rows ??= this.state.rowsOfNames();
    const [equal, others] = [[], []];
    this.keys.forEach((key, place) => {
      if (query && key.includes(query)) (key === query ? equal : others).push(place);
    });
    this.found = query ? equal.concat(others) : null;
    this.pager.reveal(0);
    const row = this.rows[this.found?.[0]];
    if (row >= 0) this.state.markRow(row);
    else this.state.change({ marked: null });
  }

  goTo(place) {
    if (!(this.rows?.[place] >= 0)) return;
    this.state.markRow(this.rows[place]);
    this.zoom?.toRow(this.rows[place]);
  }

  draw() {
    byId("found").replaceChildren(...(this.found ? this.firstMatch() : []));
    if (this.found) this.drawMatches();
    else this.drawCluster();
  }

  firstMatch() {
    if (!this.found.length) return ["No such row"];
    const more = this.found.length > 1 ? `and ${whole(this.found.length - 1)} more` : "";
    return [...this.match(this.found[0]), more];
  }

  match(place) {
    const { palette, clusters, data } = this.state;
    const label = clusters.labels[this.rows[place]];
    const chip = label === undefined ? html("i", {}, "dropped") : palette.chip(label);
    return [chip, userText(data.names[place])];
  }

  drawMatches() {
    refill(byId("members-title"), `${counted(this.found.length, "row")} found`);
    const item = (place) => this.item(this.rows[place], () => this.goTo(place), this.match(place));
    refill(byId("members"), this.pager.take(this.found).map(item));
  }

  drawCluster() {
    const { state } = this;
    const rows = state.clusters.members(state.selected);
    if (this.anchor !== state.anchor || this.clusters !== state.clusters) {
      Object.assign(this, { anchor: state.anchor, clusters: state.clusters });
      this.pager.reveal(rows.indexOf(state.marked));
    }
    refill(byId("members-title"), "Members of ", state.palette.chip(state.selected));
    const item = (row) => this.item(row, () => state.markRow(row), userText(state.name(row)));
    refill(byId("members"), this.pager.take(rows).map(item));
  }

  item(row, onclick, content) {
    const attributes = { "data-key": row, "aria-pressed": row === this.state.marked, onclick };
    return html("li", {}, html("button", attributes, content));
  }
}
