// One case: its outcomes with their proofs, and then all else that happened in it.

const data = JSON.parse(document.getElementById("data").textContent);
const rows = data.rows.map(([key, name, isBroken, cells], at) => ({ key, name, isBroken, cells, at }));

const parts = [...document.querySelectorAll("script.cases")];
const parsedParts = [];
function detailsOf({ at }) {
  const part = Math.floor(at / data.part);
  return (parsedParts[part] ??= JSON.parse(parts[part].textContent))[at % data.part];
}

const linkTo = (row) => `#case=${encodeURIComponent(row.key)}`;
const NOT_VOUCHED = "The chain is broken before this case ends, so it is not vouched for.";

function happening([line, words, consequences]) {
  const item = (each) => html("li", { class: "aside" }, text(each));
  return html("li", {}, text(words), " ", aside(`line ${line}`),
    consequences && paged(html("ul"), consequences, item, SHORT_PAGE));
}

function outcome(words, note, picture, figure) {
  return html("div", { class: "outcome" }, html("span"), text(words), aside(note), picture,
    html("span", { class: "figure" }, figure));
}

const posterior = ([words, p]) => outcome(words, percent(p), shareBar(p), `${p}`);
const asserted = ([words, cf]) =>
  cf === null ? outcome(words, "") : outcome(words, "", certaintyBar(cf), `${cf}`);

function caseSection(row, test) {
  const view = narrowed(row, detailsOf(row), test);
  const proofs = new Proofs(view, data.rules[view.rules].wordings);
  const verdict = (number) => proofs.verdict(number);
  const outcomes = [
    ["Outputs", view.outputs, verdict],
    ["Verdicts", view.verdicts, verdict],
    ["Hypotheses, the most probable first", view.posteriors, posterior],
    ["Asserted by actions", view.asserted, asserted],
    ["Conclusions on the way", view.grounds, (number) => proofs.verdict(number, true)],
  ].filter(([, items]) => items?.length);
  const happenings = HAPPENINGS.map(([name, title]) => [title, view[name]])
    .filter(([, items]) => items?.length);
  for (const number of [...view.outputs ?? [], ...view.verdicts ?? []]) proofs.printed.add(number);
  const failure = row.cells[FAILURE];
  const heading = (title, items) => html("h3", {}, `${title} (${count(items.length)})`);
  return html("section", { class: "case" },
    html("h2", { tabindex: -1 }, html("a", { href: linkTo(row) }, text(row.name))),
    row.isBroken && html("p", { class: "warning" }, `⚠ ${NOT_VOUCHED}`),
    html("p", { class: "aside" }, text(view.about.join(" · "))),
    view.isNarrowed && html("p", { class: "extract" }, "Only what bears on the search is shown."),
    !view.isNarrowed && !outcomes.length && html("p", { class: "nothing" }, "No conclusion was reached in this case."),
    failure && html("p", { class: "warning" }, text(`This case failed: ${failure}`)),
    view.verdicts?.length && scale(CERTAINTY_SCALE),
    view.posteriors?.length && scale(PROBABILITY_SCALE),
    outcomes.flatMap(([title, items, build]) => [heading(title, items), paged(html("div"), items, build)]),
    happenings.flatMap(([title, items]) =>
      [heading(title, items), paged(html("ul", { class: "plain" }), items, happening, SHORT_PAGE)]),
    !onPaper && rulesSection(view.rules));
}

function rulesSection(digest) {
  const written = data.rules[digest].text;
  const title = `Rules (${digest.slice(0, 12)})`;
  return written && unfolding("rules", [title], () => html("pre", {}, text(written)));
}
