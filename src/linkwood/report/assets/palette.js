// The colours of plot/palette.py, which come with the data.

class Palette {
  /** `bytes` holds red, green and blue: the noise's, then those of each label. */
  constructor({ bytes, trunk }) {
    Object.assign(this, { bytes, trunk });
    const rgba = new Uint8Array((bytes.length / 3) * 4).fill(255);
    for (let i = 0; i < bytes.length; i++) rgba[i + Math.floor(i / 3)] = bytes[i];
    this.pixels = new Uint32Array(rgba.buffer);
  }

  rgb(label) {
    return this.bytes.subarray(3 * label + 3, 3 * label + 6);
  }

  css(label) {
    return `rgb(${this.rgb(label).join(" ")})`;
  }

  /** A colour for text on the cluster's own. */
  ink(label) {
    const [red, green, blue] = this.rgb(label);
    return 0.3 * red + 0.59 * green + 0.11 * blue > 145 ? "#14181f" : "#fff";
  }

  chip(label) {
    const style = { background: this.css(label), color: this.ink(label) };
    return html("span", { class: "chip", style }, label === NOISE ? "noise" : String(label));
  }
}
