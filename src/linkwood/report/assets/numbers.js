// Numbers as people read them.

const WHOLE = new Intl.NumberFormat("en-US");
const DECIMAL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 3 });

const whole = (count) => WHOLE.format(count);

const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const indices = (count) => new Int32Array(count).map((_, i) => i);

function percent(share) {
  if (Number.isNaN(share)) return "–";
  if (share > 0 && share < 0.01) return "<1%";
  return share < 1 && share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Writes `digits` digits, and more if they are needed to show a difference of `step`. */
function short(value, step = Infinity, digits = 3) {
  if (Number.isNaN(value)) return "–";
  if (value === Infinity) return "∞";
  if (value === 0) return "0";
  const power = Math.floor(Math.log10(Math.abs(value)));
  const needed = step > 0 ? power - Math.floor(Math.log10(step)) + 1 : 0;
  const plain = power > -5 && power < 12;
  const precision = clamp(Math.max(digits, needed, plain ? power + 1 : 0), 1, 15);
  const rounded = Number(value.toPrecision(precision));
  return (plain ? DECIMAL.format(rounded) : rounded.toExponential()).replaceAll("-", "−");
}

/** As `short`, but with the zeros that make three digits, for a column of figures. */
function figure(value, step) {
  const text = short(value, step);
  const lacking = 3 - text.replace(/\D/g, "").replace(/^0+/, "").length;
  if (lacking <= 0 || lacking === 3 || text.includes("e")) return text;
  return text + (text.includes(".") ? "" : ".") + "0".repeat(lacking);
}

/** The number with fewest digits near the middle of [low, high). */
function simplestBetween(low, high) {
  for (let digits = 2; digits <= 17; digits++) {
    const value = Number((low / 2 + high / 2).toPrecision(digits));
    if (Math.abs(value - (low / 2 + high / 2)) < (high - low) / 4) return value;
  }
  return low;
}

/** At most about `most` round values from low to high, each with its text. */
function ticks(low, high, most) {
  const rough = (high - low) / most;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const first = Math.ceil(low / step);
  const isRound = step >= 1e4 && Math.max(high, -low) < Math.min(100 * step, 1e15);
  return Array.from({ length: Math.floor(high / step) - first + 1 || 0 }, (_, i) => {
    const value = (first + i) * step || 0;
    return { value, text: isRound ? COMPACT.format(value).replace("-", "−") : short(value, step) };
  });
}
