// Building the page. Strings only ever become text nodes, so names from the data stay text.

/** Sets attributes, and listeners for the keys that start with "on". Skips empty children. */
function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== undefined) node.setAttribute(key, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function heading(title, ...controls) {
  return html("div", { class: "card-head" }, html("h3", {}, title), ...controls);
}

function caption(text) {
  return html("p", { class: "caption" }, text);
}

function key(kind, text) {
  return html("span", { class: `key ${kind}` }, text);
}

/** A place for a chart, which `draw(width)` fills once the place is on the page. */
function chartSlot(draw) {
  const slot = html("div", { class: "chart" });
  slot.redraw = () => slot.replaceChildren(...[draw(slot.clientWidth)].flat());
  return slot;
}

function redrawCharts() {
  hideTooltip();
  for (const slot of document.querySelectorAll(".chart")) slot.redraw();
}

function showTooltip(event, lines) {
  const tooltip = document.getElementById("tooltip");
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => html("div", {}, line)));
  tooltip.hidden = false;
  const fits = event.clientX + tooltip.offsetWidth + 30 < innerWidth;
  tooltip.style.left = `${event.clientX + (fits ? 14 : -14 - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 4)}px`;
}

function hideTooltip() {
  document.getElementById("tooltip").hidden = true;
}
