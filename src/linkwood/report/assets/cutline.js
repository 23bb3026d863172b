// The line across the dendrogram, which is dragged or moved by the arrow keys.

const CUT_STEPS = {
  ArrowUp: -1,
  ArrowLeft: -1,
  ArrowDown: 1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
};

class CutLine {
  constructor(state, dendrogram) {
    Object.assign(this, { state, dendrogram, line: byId("cut") });
    this.line.onpointerdown = (event) => this.line.setPointerCapture(event.pointerId);
    this.line.onpointermove = (event) => {
      if (this.line.hasPointerCapture(event.pointerId)) this.dragTo(event.clientY);
    };
    this.line.onkeydown = (event) => {
      const k = { Home: 1, End: state.n }[event.key] ?? state.k + CUT_STEPS[event.key];
      if (!Number.isFinite(k)) return;
      event.preventDefault();
      state.cutInto(k);
    };
  }

  dragTo(clientY) {
    const y = clientY - this.dendrogram.picture.getBoundingClientRect().top;
    const [low, high] = [y + 1, y - 1].map((edge) => this.dendrogram.heightAt(edge));
    this.state.cutAt(simplestBetween(low, high));
  }

  y() {
    const { state, dendrogram } = this;
    if (state.height !== null) return dendrogram.y(state.height);
    const { below, above } = state.tree.heightsAround(state.k);
    return (dendrogram.y(below) + (state.k > 1 ? dendrogram.y(above) : dendrogram.top)) / 2;
  }

  draw() {
    const { left, right } = this.dendrogram;
    const text = `k = ${whole(this.state.k)}`;
    const width = this.dendrogram.widthOf(text) + 26;
    const [grip, dashes, knob, caption] = this.line.children;
    filled(this.line, {
      transform: `translate(0 ${this.y()})`,
      "aria-valuenow": this.state.k,
      "aria-valuemax": this.state.n,
      "aria-valuetext": counted(this.state.k, "cluster"),
    });
    filled(grip, { x: left, width: right - left });
    filled(dashes, { d: `M${left} 0H${right}` });
    filled(knob, { x: 1, width });
    filled(caption, { x: 1 + width / 2 }).textContent = `↕ ${text}`;
  }
}
