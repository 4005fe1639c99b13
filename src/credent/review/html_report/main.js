// Shows the overview, or the case that the address names, and puts either on paper.

/** From the overview, so many of the listed cases are printed whole. */
const PRINTED_CASES = 100;

const [search, found, screenView, paper] =
  ["search", "found", "screen", "paper"].map((id) => document.getElementById(id));

/** The row that the address names: undefined if it names none, and null if that is not here. */
function openedRow() {
  if (!location.hash.startsWith("#case=")) return undefined;
  return rows.find((row) => linkTo(row) === location.hash) ?? null;
}

function overview(test) {
  const table = html("div");
  const redraw = () => table.replaceChildren(caseTable(listedRows(test), test, redraw));
  const narrow = (choose) => {
    Object.assign(chosen, { values: new Map(), state: "" });
    choose();
    draw();
    document.querySelector("#cases h2").focus();
  };
  // A search is for cases, and the totals would stand between it and them.
  const totals = !test && totalsSection(narrow, (rule) => narrow(() => (search.value = rule)));
  if (rows.length === 1) return [totals, caseSection(rows[0], test)];
  redraw();
  return [totals, html("section", { id: "cases" },
    html("h2", { tabindex: -1 }, "Cases"), !onPaper && menus(redraw), table)];
}

function view(row, test) {
  if (row === undefined) return overview(test);
  return [
    !onPaper && html("nav", {}, html("a", { href: "#" }, "← All cases")),
    row ? caseSection(row, test) : html("p", { class: "nothing" }, "This report has no such case."),
  ];
}

function draw() {
  const test = wordsTest(search.value);
  const opened = openedRow();
  screenView.replaceChildren(...view(opened, test).filter(Boolean));
  const searched = opened ? [opened] : rows;
  const cases = test && searched.filter((row) => passes(row, test)).length;
  found.replaceChildren(!test ? ""
    : text(cases ? `“${search.value.trim()}” is in ${counted(cases, "case")}.` : `Nothing mentions “${search.value.trim()}”.`));
}

function drawOnPaper() {
  const test = wordsTest(search.value);
  const opened = openedRow();
  const listed = opened ? [opened] : rows.length === 1 ? rows : listedRows(test);
  const whole = listed.slice(0, PRINTED_CASES);
  const fromTable = opened === undefined && rows.length > 1;
  onPaper = true;
  try {
    paper.replaceChildren(html("div", {}, view(opened, test),
      whole.length < listed.length && html("p", { class: "extract" },
        `The first ${PRINTED_CASES} cases follow. To print others, filter the table or open one.`),
      fromTable && whole.map((row) => caseSection(row, null)),
      [...new Set(whole.map((row) => detailsOf(row).rules))].map(rulesSection)));
  } finally {
    onPaper = false;
  }
}

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(draw, 150);
});
addEventListener("hashchange", () => {
  draw();
  screenView.querySelector(openedRow() ? ".case h2" : "#cases h2")?.focus();
});
addEventListener("beforeprint", drawOnPaper);
addEventListener("afterprint", () => paper.replaceChildren());

draw();
