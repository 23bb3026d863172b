// Every column of the selected cluster beside all rows, the most different first.

const LEAST_EFFECT_SPAN = 2;

class ColumnTable {
  constructor(state, profiles) {
    Object.assign(this, { state, profiles });
    this.pager = new Pager(byId("column-pages"), 10, () => this.draw());
  }

  draw() {
    const { selected, palette } = this.state;
    if (selected !== this.selected) this.pager.reveal(0);
    this.selected = selected;
    const entries = this.profiles.isKnown ? byEffect(this.profiles.of(selected)) : [];
    const span = Math.max(LEAST_EFFECT_SPAN, Math.abs(entries[0]?.effect) || 0);
    const lines = this.pager.take(entries).map((entry) => this.line(entry, span));
    const head = [
      html("th", {}, "Column"),
      html("th", { class: "figure" }, "Centre"),
      html("th", { class: "figure" }, "All rows"),
      html("th", { class: "figure", colspan: 2 }, "Difference, in SDs"),
    ];
    refill(byId("columns-title"), "Profile of ", palette.chip(selected));
    refill(
      byId("columns"),
      lines.length
        ? [html("thead", {}, html("tr", {}, head)), html("tbody", {}, lines)]
        : html("caption", { class: "note" }, this.profiles.excuse),
    );
  }

  line(entry, span) {
    const { column, level, value, overall, effect } = entry;
    const style = {
      [effect > 0 ? "left" : "right"]: "50%",
      width: `${(48 * Math.abs(effect)) / span}%`,
      background: this.state.palette.css(this.selected),
    };
    const text = (number) => (column.levels ? percent(number) : figure(number, column.step));
    const size = Math.abs(effect).toFixed(1);
    const sign = size === "0.0" ? "" : effect > 0 ? "+" : "−";
    return html(
      "tr",
      {},
      html("th", {}, userText(column.name), level != null && [" = ", userText(level)]),
      html("td", { class: "figure" }, text(value)),
      html("td", { class: "figure muted" }, text(overall)),
      html("td", { class: "effect" }, html("span", { class: "bar", style })),
      html("td", { class: "figure" }, Number.isNaN(value) ? "–" : sign + size),
    );
  }
}
