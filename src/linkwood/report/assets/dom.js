// Builds elements. Strings become text nodes, so users' text is never read as markup.

const LEAST_WIDTH = 150; // of a picture; there is less in a frame that is hidden

const byId = (id) => document.getElementById(id);

const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);

const svg = (tag, ...rest) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(2).filter((child) => child != null && child !== false);

/** Replaces the children, and hands the focus to the one with the same `data-key`. */
function refill(container, ...children) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...present(children));
  if (key) container.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

/** A name that is cut short where it does not fit, and that cannot turn its neighbours round. */
const userText = (text) => html("bdi", { class: "name", title: text }, text);

/** Shows a long list a page at a time. */
class Pager {
  constructor(container, size, redraw) {
    Object.assign(this, { container, size, redraw, page: 0 });
  }

  reveal(index) {
    this.page = Math.floor(Math.max(index, 0) / this.size);
  }

  /** Draws the buttons, and returns the items of the current page. */
  take(items) {
    const last = Math.max(Math.ceil(items.length / this.size) - 1, 0);
    this.page = Math.min(this.page, last);
    const from = this.page * this.size;
    const to = Math.min(from + this.size, items.length);
    const button = (name, page) => {
      const allowed = page >= 0 && page <= last;
      const onclick = () => {
        if (!allowed) return;
        this.page = page;
        this.redraw();
      };
      return html("button", { "data-key": name, "aria-disabled": !allowed, onclick }, name);
    };
    this.container.hidden = last === 0;
    refill(
      this.container,
      html("span", {}, `${whole(from + 1)}–${whole(to)} of ${whole(items.length)}`),
      button("Previous", this.page - 1),
      button("Next", this.page + 1),
    );
    return Array.from(items.slice(from, to));
  }
}

function showTip(event, ...children) {
  const tip = byId("tip");
  refill(tip, ...children);
  tip.hidden = false;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.min(event.clientX + 14, room)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}
