// The totals, and the table of cases.

const [CONTEXT, OUTPUT, OWN] = [0, 1, 2];
/** A column with no more values than this gets a menu. */
const MOST_CHOICES = 30;
const PRINTED_ROWS = 2000;

const columns = data.columns.map(([heading, kind, name], at) => ({ heading, kind, name, at }));
const columnOf = (kind, name) => columns.find((each) => each.kind === kind && each.name === name);
const [CONTRADICTION, FAILURE] = ["contradiction", "failure"].map((name) => columnOf(OWN, name).at);

const STATES = {
  "with a contradiction": (row) => row.cells[CONTRADICTION] !== null,
  "that failed": (row) => row.cells[FAILURE] !== null,
  "not vouched for": (row) => row.isBroken,
};

/** What the reader has chosen. It outlives a visit to a case. */
const chosen = { values: new Map(), state: "", sortedBy: null, direction: 1 };

const spelled = (cell) => (cell === null ? "missing" : `${cell}`);
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

function listedRows(test) {
  const listed = rows.filter((row) =>
    (!chosen.state || STATES[chosen.state](row))
    && [...chosen.values].every(([at, value]) => spelled(row.cells[at]) === value)
    && (!test || passes(row, test)));
  if (chosen.sortedBy === null) return listed;
  const cell = (row) => (chosen.sortedBy < 0 ? row.name : row.cells[chosen.sortedBy]);
  return listed.sort((first, second) => {
    const [one, other] = [cell(first), cell(second)];
    if (one === null || other === null) return (one === null) - (other === null);
    const areNumbers = typeof one === "number" && typeof other === "number";
    return chosen.direction * (areNumbers ? one - other : inOrder(one, other));
  });
}

/** Each bar is a button, if `choose` is given. */
function bars(title, counts, { whole = data.totals.cases, choose, colour = () => "share", note } = {}) {
  const line = ([value, cases]) => {
    const label = text(spelled(value));
    return html("li", {},
      choose && !onPaper ? button({ class: "link" }, () => choose(spelled(value)), label) : label,
      shareBar(cases / whole, colour(value)),
      html("span", { class: "figure" }, count(cases)), aside(percent(cases / whole)));
  };
  return (counts.length || note) && html("figure", {}, html("figcaption", {}, text(title)),
    html("ul", { class: "bars" }, counts.map(line)), note && html("p", { class: "aside" }, text(note)));
}

function outputChart([name, counts, distinct, amounts], narrow) {
  const choose = (value) => narrow(() => chosen.values.set(columnOf(OUTPUT, name)?.at, value));
  const more = distinct - counts.length;
  if (!amounts) return bars(name, counts, { choose, note: more && `and ${counted(more, "more value")}` });
  const [, total, least, most] = amounts.map(count);
  const mean = count(+(+amounts[4]).toPrecision(7));
  const note = `total ${total}, mean ${mean}, from ${least} to ${most}`;
  return bars(name, more ? [] : counts, { choose, note });
}

const termColour = (term) => (/not$/.test(term) ? "against" : /^\d|unknown/.test(term) ? "share" : "for");

/** `narrow` makes a choice, and brings the table into view. */
function totalsSection(narrow, searchFor) {
  const { totals } = data;
  const tile = (number, label, state) => html("li", { class: number && state ? "warning" : "" },
    html("strong", {}, count(number)), " ",
    number && state && !onPaper ? button({ class: "link" }, () => narrow(() => (chosen.state = state)), label) : label);
  const broken = rows.filter(STATES["not vouched for"]).length;
  const statement = ([name, counts]) => {
    const whole = Math.max(totals.cases, counts.reduce((sum, [, cases]) => sum + cases, 0));
    return bars(name, counts, { whole, colour: termColour });
  };
  const unfired = totals.neverFired.slice(0, PAGE).join(", ") + (totals.neverFired.length > PAGE ? " and more" : "");
  return html("section", { id: "totals" }, html("h2", {}, "Overview"),
    html("ul", { class: "tiles" },
      tile(totals.cases, totals.cases === 1 ? "case" : "cases"),
      tile(totals.contradictions, "with a contradiction", "with a contradiction"),
      tile(totals.failures, "failed", "that failed"),
      broken && tile(broken, "not vouched for", "not vouched for")),
    totals.cases > 1 && html("div", { class: "charts" },
      totals.outputs.map((each) => outputChart(each, narrow)),
      bars("Most probable", totals.mostProbable),
      totals.statements.map(statement),
      bars("Asserted by actions", totals.asserted),
      bars("The rules that decided most cases", totals.rules,
        { choose: searchFor, note: unfired && `Never fired: ${unfired}` })),
    totals.moreStatements && totals.cases > 1 && html("p", { class: "aside" },
      `credent audit summary --json has ${counted(totals.moreStatements, "more statement")}.`),
    totals.cases > 1 && columnOf(OWN, "certainty") && scale(CERTAINTY_SCALE),
    totals.cases > 1 && columnOf(OWN, "probability") && scale(PROBABILITY_SCALE));
}

/** The columns that say something which the name of the case and its marks do not. */
const tableColumns = columns.filter(({ kind, name, at }) => {
  if (kind === OWN && ["session", "row", "contradiction", "failure"].includes(name)) return false;
  const isInName = (row) => row.cells[at] === null || [" ", "="].some((sign) =>
    row.name.includes(name + sign + row.cells[at]));
  return kind === CONTEXT ? !rows.every(isInName) : rows.some((row) => row.cells[at] !== null);
});

function menus(redraw) {
  const menu = (label, values, current, choose) => {
    const options = values.map((value) => html("option", value === current ? { selected: "" } : {}, value));
    const select = html("select", {}, html("option", {}, "any"), options);
    select.addEventListener("change", () => {
      choose(values[select.selectedIndex - 1]);
      redraw();
    });
    return html("label", {}, text(label), select);
  };
  const byColumn = tableColumns.map(({ heading, kind, name, at }) => {
    const values = [...new Set(rows.map((row) => spelled(row.cells[at])))];
    const isFew = values.length > 1 && values.length <= MOST_CHOICES && (kind !== OWN || name === "conclusion");
    const offered = isFew ? values.sort(inOrder) : chosen.values.has(at) && [chosen.values.get(at)];
    return offered && menu(heading, offered, chosen.values.get(at),
      (value) => (value === undefined ? chosen.values.delete(at) : chosen.values.set(at, value)));
  });
  const states = Object.keys(STATES).filter((state) => rows.some(STATES[state]));
  return html("div", { class: "menus" }, byColumn,
    states.length && menu("cases", states, chosen.state, (state) => (chosen.state = state ?? "")));
}

function tableCell(row, { kind, name, at }) {
  const cell = row.cells[at];
  if (kind === OWN && name === "time") return html("td", {}, cell.slice(0, 19).replace("T", " "));
  if (cell === null) return html("td", { class: "aside" }, kind === OWN && name === "conclusion" ? "none" : "");
  const isFigure = kind === OWN && typeof cell === "number";
  const short = isFigure && ![0, 1].includes(Math.abs(+cell.toFixed(6))) ? +cell.toFixed(6) : cell;
  return html("td", typeof cell === "number" ? { class: "figure" } : {}, text(short));
}

function marksOf(row, test) {
  const marks = [
    row.isBroken && "⚠ not vouched for",
    row.cells[CONTRADICTION] !== null && `contradiction: ${row.cells[CONTRADICTION]}`,
    row.cells[FAILURE] !== null && `failed: ${row.cells[FAILURE]}`,
  ].filter(Boolean).map((mark) => html("div", { class: "warning" }, text(mark)));
  const view = test && narrowed(row, detailsOf(row), test);
  const resting = view?.isNarrowed ? [...view.outputs ?? [], ...view.verdicts ?? []] : [];
  const words = resting.slice(0, 3).map((number) => view.nodes[number][0]).join("; ");
  return [marks, resting.length && html("div", { class: "aside" }, text(`bears on: ${words}`),
    resting.length > 3 && ` and ${count(resting.length - 3)} more`)].flat();
}

function caseTable(listed, test, redraw) {
  const heading = (label, at, isFigure) => {
    const sort = () => {
      chosen.direction = chosen.sortedBy === at ? -chosen.direction : 1;
      chosen.sortedBy = at;
      redraw();
      document.querySelector("#screen [aria-sort] button").focus();
    };
    const order = chosen.sortedBy === at ? { "aria-sort": chosen.direction > 0 ? "ascending" : "descending" } : {};
    return html("th", { scope: "col", class: isFigure ? "figure" : "", ...order },
      onPaper ? text(label) : button({ class: "link" }, sort, text(label)));
  };
  const head = html("tr", {}, heading("case", -1), tableColumns.map(({ heading: label, at }) =>
    heading(label, at, listed.some((row) => typeof row.cells[at] === "number"))));
  const line = (row) => html("tr", {},
    html("th", { scope: "row" }, html("a", { href: linkTo(row) }, text(row.name)), marksOf(row, test)),
    tableColumns.map((column) => tableCell(row, column)));
  const body = html("tbody");
  const frame = html("div", { class: "scrolling" }, html("table", { class: "cases" }, html("thead", {}, head), body));
  const shown = onPaper ? listed.slice(0, PRINTED_ROWS) : listed;
  return html("div", {},
    html("p", { class: "aside", role: "status" }, `${count(listed.length)} of ${counted(rows.length, "case")}`,
      shown.length < listed.length && `. The first ${count(shown.length)} are printed.`),
    listed.length && paged(body, shown, line, PAGE, frame));
}
