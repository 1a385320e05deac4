
// The dataset's statistics, and the issues that `verify` found. This follows gallery.js in one script.

const MOST_BARS = 12;

const sum = (pairs) => pairs.reduce((total, [, value]) => total + value, 0);
const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.floor(100 * share)}%`);
const plot = (title, body) => html("figure", {}, html("figcaption", {}, title), body);

function bar(name, share, value) {
  const filled = html("div", { class: "bar", style: `width: ${share && Math.max(100 * share, 0.5)}%` });
  return [
    html("span", { class: "name", title: name }, name),
    html("div", { class: "track" }, filled),
    html("span", { class: "value" }, value),
  ];
}

const bars = (title, rows) => plot(title, html("div", { class: "bars" }, rows.flatMap((row) => bar(...row))));

function tally(title, pairs) {
  const rest = pairs.length > MOST_BARS ? pairs.slice(MOST_BARS - 1) : [];
  const shown = rest.length ? [...pairs.slice(0, MOST_BARS - 1), [`${rest.length} others`, sum(rest)]] : pairs;
  const total = sum(pairs) || 1;
  return bars(title, shown.map(([name, value]) => [name, value / total, `${number(value)} · ${percent(value / total)}`]));
}

function coverage(repertoires) {
  const row = ([name, [seen, of]]) => [name, seen / of, `${number(seen)} of ${number(of)}`];
  return bars("Character coverage", Object.entries(repertoires).map(row));
}

function rarest(pairs) {
  const item = ([char, times]) => html("span", { title: [...char].map(codePoint).join(" ") }, char, html("small", {}, times));
  return plot("Rarest characters, with their counts", html("div", { id: "rarest", lang: "ja" }, pairs.map(item)));
}

const counted = [count(statistics.pages, "page"), statistics.scope].filter(Boolean).join(" ");
$("statistics").firstElementChild.textContent = `Statistics of ${counted}, with ${count(statistics.characters, "character")}`;
fill(
  $("plots"),
  {},
  Object.entries(statistics.tallies).map(([title, pairs]) => tally(title, pairs)),
  tally("Blocks", statistics.blocks),
  coverage(statistics.coverage),
  tally("Distinct characters, by how often they occur", statistics.frequencies),
  rarest(statistics.rarest),
);

if (statistics.issues) {
  const { issues, issueCount } = statistics;
  const [summary, list] = $("issues").children;
  const cut = issues.length < issueCount ? `; the first ${number(issues.length)} follow` : "";
  summary.textContent = issueCount ? count(issueCount, "fault") + cut : "No faults";
  fill(list, {}, issues.map((issue) => html("li", {}, issue)));
  $("issues").classList.toggle("found", issueCount > 0);
  $("issues").hidden = false;
  $("statistics").open = true; // in a preview, the pages come first
}
