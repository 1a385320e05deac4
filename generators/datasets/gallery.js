// A dataset's text enters the document as text nodes and attribute values, never as markup.

const $ = (id) => document.getElementById(id);
const { pages, statistics } = JSON.parse($("data").textContent);

function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// A page and its layers

const outline = (quad) => `M${quad.join(" ")}Z`;

function quadLayer(name, blocks, quadsOf) {
  const path = (block) => svg("path", { "data-kind": block.kind, d: quadsOf(block).map(outline).join("") });
  return svg("g", { class: `layer ${name}` }, blocks.map(path));
}

// Just outside the corner at which reading starts, so that a number hides no character.
function startOf({ direction, quad }, offset) {
  return direction === "vertical" ? [quad[2] + offset, quad[3] - offset] : [quad[0] - offset, quad[1] - offset];
}

function arrow([x1, y1], [x2, y2], radius) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  if (length <= 2 * radius) return [];
  const short = radius / length; // stop at the rim of the next number
  return svg("line", { x1, y1, x2: x2 + (x1 - x2) * short, y2: y2 + (y1 - y2) * short, "stroke-width": radius / 6 });
}

function orderLayer(blocks, radius) {
  const transcribed = blocks.filter((block) => block.kind !== "ruby");
  const starts = transcribed.map((block) => startOf(block, 0.7 * radius));
  const arrows = starts.slice(1).flatMap((end, index) => arrow(starts[index], end, radius));
  const numbers = starts.flatMap(([x, y], index) => [
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", { x, y, "font-size": radius * 1.1 }, index + 1),
  ]);
  return svg("g", { class: "layer order" }, arrows, numbers);
}

function sheet({ width, height, blocks }, picture, numberRadius) {
  return svg(
    "svg",
    { class: "sheet", width, height, viewBox: `0 0 ${width} ${height}` },
    svg("image", { href: picture, width, height, preserveAspectRatio: "none" }),
    quadLayer("blocks", blocks, (block) => [block.quad]),
    quadLayer("lines", blocks, (block) => block.lines.map((line) => line.quad)),
    quadLayer("chars", blocks, (block) => block.lines.flatMap((line) => line.char_quads)),
    orderLayer(blocks, numberRadius),
  );
}

// Hovering over a character

const codePoint = (char) => "U+" + char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

function showTooltip({ clientX, clientY }, char, details) {
  const tooltip = $("tooltip");
  tooltip.querySelector("b").textContent = char;
  tooltip.querySelector("span").textContent = `${[...char].map(codePoint).join(" ")}\n${details}`;
  tooltip.hidden = false;
  const above = clientY + tooltip.offsetHeight + 16 > innerHeight;
  tooltip.style.left = `${Math.min(clientX + 16, innerWidth - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${above ? clientY - tooltip.offsetHeight - 16 : clientY + 16}px`;
}

function hideTooltip() {
  $("tooltip").hidden = true;
}

function hoverTargets(block) {
  return block.lines.flatMap((line) =>
    line.char_quads.map((quad, index) => {
      const target = svg("path", { class: "target", d: outline(quad) });
      const details = `${block.kind}, block id ${block.id}\n[${quad.join(", ")}]`;
      target.onpointermove = (event) => showTooltip(event, line.chars[index], details);
      target.onpointerleave = hideTooltip;
      return target;
    }),
  );
}

// The grid and the viewer. The address's fragment holds the number of the open page, so Back works.

function thumbnail({ caption, thumbnail, label, issues }, index) {
  const picture = sheet(label, thumbnail, Math.max(label.width, label.height) / 36);
  const issue = issues.length ? html("small", { class: "issue" }, count(issues.length, "fault")) : [];
  return html("a", { href: `#${index + 1}` }, picture, label.id, html("small", {}, caption), issue);
}

function metaRows(value, path = []) {
  if (value?.constructor === Object) {
    return Object.entries(value).flatMap(([key, inner]) => metaRows(inner, [...path, key]));
  }
  return [html("dt", {}, path.join(".")), html("dd", {}, typeof value === "string" ? value : JSON.stringify(value))];
}

function showPage(index) {
  const { caption, image, label, issues } = pages[index];
  $("stage").replaceChildren(fill(sheet(label, image, 11), {}, label.blocks.flatMap(hoverTargets)));
  $("page-id").textContent = label.id;
  $("caption").textContent = `${caption} · ${label.width} × ${label.height} px`;
  $("page-issues").replaceChildren(...issues.map((issue) => html("li", { class: "issue" }, issue)));
  $("text").textContent = label.text;
  $("meta").replaceChildren(...metaRows(label.meta), ...metaRows(label.record ?? {}, ["record"]));
  $("previous").href = `#${index || pages.length}`;
  $("next").href = `#${((index + 1) % pages.length) + 1}`;
}

function route() {
  const index = Number(location.hash.slice(1)) - 1;
  const open = index in pages;
  $("overview").hidden = open;
  $("viewer").hidden = !open;
  hideTooltip();
  if (open) showPage(index);
}

const KEYS = { Escape: "close", ArrowLeft: "previous", ArrowRight: "next" };

function followKey({ key, altKey, ctrlKey, metaKey }) {
  if (key in KEYS && !$("viewer").hidden && !(altKey || ctrlKey || metaKey)) $(KEYS[key]).click();
}

const kinds = new Set(pages.flatMap(({ label }) => label.blocks.map((block) => block.kind)));
fill($("legend"), {}, [...kinds].map((kind) => html("li", { "data-kind": kind }, kind)));
fill($("grid"), {}, pages.map(thumbnail));
$("count").textContent = `${count(pages.length, "page")} shown`;
addEventListener("hashchange", route);
addEventListener("keydown", followKey);
route();
