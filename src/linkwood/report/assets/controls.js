// The fields that set the cut, and the sentence that says what it gives.

class Controls {
  constructor(state) {
    this.state = state;
    if (!state.tree) return;
    this.onTyping("k", (k) => state.cutInto(k));
    this.onTyping("height", (height) => state.cutAt(height));
    this.onTyping("min-size", (size) => state.cutInto(state.k, state.height, size));
  }

  /** A field's own limits say what is valid. Leaving it brings back the value in force. */
  onTyping(id, apply) {
    const field = byId(id);
    field.oninput = () => {
      byId("problem").textContent =
        field.value || field.validity.badInput ? field.validationMessage : "";
      if (!field.value || !field.validity.valid) return;
      this.typing = field;
      apply(field.valueAsNumber);
      this.typing = null;
    };
    field.onblur = () => this.draw();
  }

  draw() {
    const { clusters, tree, k, height, minSize } = this.state;
    const noise = clusters.noise ? ` and ${counted(clusters.noise, "row")} of noise` : "";
    byId("outcome").textContent = counted(clusters.used.length, "cluster") + noise;
    if (!tree) return;
    const values = { k, height: height ?? this.heightGiving(k), "min-size": minSize };
    for (const [id, value] of Object.entries(values)) {
      if (byId(id) !== this.typing) byId(id).value = value;
    }
    const joinsParts = tree.heightsAround(k).below === Infinity;
    byId("problem").textContent = joinsParts ? "This cut joins parts that are not connected." : "";
  }

  /** A height that gives the same cut, unless merges tie there. */
  heightGiving(k) {
    const { below, above } = this.state.tree.heightsAround(k);
    return below < above ? simplestBetween(below, above < Infinity ? above : below * 1.1) : "";
  }
}
