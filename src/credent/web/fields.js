// The fields of the form and of the interview. What is entered is kept apart from them, by subject.

const { terms, canInterview, fields, words } = JSON.parse(document.getElementById("data").textContent);
translations = words;

/** With more signs than this, there is a filter. */
const FEW_SIGNS = 12;
const SIGNS_A_PAGE = 200;
const INPUT_TYPES = { date: "date", time: "datetime-local" };

/** A paragraph or a label, which runs in the direction of its own language. */
const prose = (tag, attributes, content) => html(tag, { ...attributes, dir: "auto" }, visible(content));
let fieldsMade = 0;

function on(node, event, action) {
  node.addEventListener(event, action);
  return node;
}

function menu(options, value) {
  const select = html("select", {}, [["", "–"], ...options].map(([own, label]) => html("option", { value: own }, label)));
  select.value = value;
  return select;
}

function hintFor(field) {
  if (field.kind === "values") return say("A value, or several with semicolons between them.");
  const isTyped = field.isList && !field.items?.length;
  return [
    isTyped && say("With commas between them.") + (field.choices.length ? ` (${field.choices.join(", ")})` : ""),
    !field.isList && field.kind === "number" && say("A number."),
    "low" in field && say("At least {0}.", field.low),
    "high" in field && say("At most {0}.", field.high),
    !field.isRequired && ("default" in field ? say("If empty: {0}.", field.default) : say("May be left empty.")),
  ].filter(Boolean).join(" ");
}

function control(field, value) {
  const choices = field.kind === "yes/no" ? ["yes", "no"].map((each) => [each, say(each)])
    : field.choices?.map((each) => [each, each]);
  if (choices?.length && !field.isList) return menu(choices, value);
  const input = html("input", { type: (!field.isList && INPUT_TYPES[field.kind]) || "text", dir: "auto", autocomplete: "off" });
  // A phone's keypad for decimals has no minus sign.
  if (field.kind === "number" && !field.isList && +field.low >= 0) input.inputMode = "decimal";
  input.value = value;
  return input;
}

/** `problem` is what the service said of the last entry. */
function inputField(field, entries, problem) {
  const id = `field-${++fieldsMade}`;
  const complaint = entries[field.subject] === "" ? say("Please fill this in.") : `${say("Check this entry.")} ${problem}`;
  const notes = html("div", { id: `${id}-notes` }, prose("p", { class: "aside" }, hintFor(field)),
    problem && prose("p", { class: "problem" }, complaint));
  const described = { id, "aria-describedby": notes.id, "aria-invalid": !!problem };
  if (field.items?.length) {
    return html("fieldset", { class: "field", tabindex: -1, ...described },
      prose("legend", {}, field.label), notes, itemFields(field, (entries[field.subject] ??= [])));
  }
  const entry = fill(control(field, (entries[field.subject] ??= "")), { ...described, "aria-required": !!field.isRequired }, []);
  on(entry, "input", () => (entries[field.subject] = entry.value));
  return html("div", { class: "field" }, prose("label", { for: id }, field.label), entry, notes);
}

function itemFields(field, items) {
  const list = html("div");
  const show = (item) => {
    const box = html("div", { class: "item" }, field.items.map((each) => inputField(each, item)),
      button({ class: "link" }, () => {
        items.splice(items.indexOf(item), 1);
        box.remove();
        add.focus();
      }, say("Remove")));
    return list.appendChild(box);
  };
  const add = button({}, () => {
    items.push(Object.create(null));
    show(items.at(-1)).querySelector("input, select").focus();
  }, say("Add one"));
  items.forEach(show);
  return [list, add];
}

/** A tick is the strongest term, and the menu beside it has the others. */
function signRow(field, entries) {
  const tick = html("input", { type: "checkbox" });
  const rating = fill(menu(terms.map(([term]) => [term, say(term)]), ""), { "aria-label": field.label }, []);
  const show = (term) => {
    rating.value = term;
    tick.checked = terms.some(([own, cf]) => own === term && cf > 0);
    if (term) entries[field.subject] = term;
    else delete entries[field.subject];
  };
  show(entries[field.subject] ?? "");
  on(tick, "change", () => show(tick.checked ? terms[0][0] : ""));
  on(rating, "change", () => show(rating.value));
  return html("li", { class: "sign" }, html("label", {}, tick, prose("span", {}, field.label)), rating);
}

function signList(signs, entries) {
  const plain = (words) => words.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const [list, found] = [html("div"), html("p", { class: "aside", role: "status" })];
  const draw = (sought) => {
    const parts = plain(sought).split(/\s+/);
    const fitting = signs.filter((each) => parts.every((part) => plain(`${each.label} ${each.subject}`).includes(part)));
    list.replaceChildren(paged(html("ul", { class: "signs" }), fitting, (each) => signRow(each, entries), SIGNS_A_PAGE));
    found.textContent = sought.trim() && say("{0} of {1} fit.", fitting.length, signs.length);
  };
  draw("");
  if (signs.length <= FEW_SIGNS) return [list];
  const filter = html("input", { type: "search", id: "filter", dir: "auto", autocomplete: "off" });
  on(filter, "input", () => draw(filter.value));
  on(filter, "keydown", (event) => event.key === "Enter" && event.preventDefault());
  return [html("label", { for: "filter" }, say("Search")), filter, found, list];
}
