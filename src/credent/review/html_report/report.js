"use strict";
// Everything is built as it is opened, a page at a time, and users' text goes in only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const SHORT_PAGE = 10;
const LABELLED_STEPS = 12;
const PRINTED_DEPTH = 6;
const PRINTED_PARTS = 1000;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const text = (words) => html("bdi", {}, words);
const aside = (words) => html("span", { class: "aside" }, words);
const side = (cf) => (cf > 0 ? "for" : cf < 0 ? "against" : "");
const count = (number) => number.toLocaleString("en");
const signed = (cf) => html("span", { class: side(cf) }, (cf > 0 ? "+" : "") + cf);

/** Puts the first items in a list, and a button after it for the next ones. */
function paged(list, items, build, size = PAGE, frame = list) {
  let shown = 0;
  const more = html("button", { type: "button" });
  const showMore = () => {
    const nodes = items.slice(shown, (shown += size)).map(build);
    list.append(...nodes);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${count(items.length - shown)} not shown)`;
    return nodes[0];
  };
  more.addEventListener("click", () => {
    const first = showMore();
    const target = first.querySelector("summary") ?? fill(first, { tabindex: -1 }, []);
    target.focus();
  });
  showMore();
  return html("div", {}, frame, items.length > size && more);
}

/** A part that is built when it is first opened. */
function unfolding(className, summary, build) {
  const details = html("details", { class: className }, html("summary", {}, ...summary));
  details.build = () => details.children.length > 1 || details.append(build());
  details.addEventListener("toggle", details.build);
  return details;
}

function statementIn(session, index) {
  const [words, cf, term, steps] = session.statements[index];
  return { words, cf, term, steps: steps.map(readStep) };
}

function readStep([line, what, change, after, stands, premises]) {
  return { line, what, change, after, stands, premises };
}

function bar(cf) {
  const left = 50 + Math.min(cf, 0) * 50;
  return svg("svg", { class: `bar ${side(cf)}`, "aria-hidden": true },
    svg("rect", { class: "track", width: "100%", height: "100%" }),
    svg("rect", { x: `${left}%`, width: `${Math.abs(cf) * 50}%`, height: "100%" }),
    svg("line", { x1: "50%", x2: "50%", y2: "100%" }));
}

function chart({ words, cf, steps }) {
  const x = (at) => 10 + (86 * at) / (steps.length + 0.5);
  const y = (value) => 46 - 40 * value;
  const label = `The certainty of ${words}, from 0 to ${cf}, step by step`;
  const figure = svg("svg", { class: "chart", role: "img", "aria-label": label });
  for (const value of [1, 0.5, 0, -0.5, -1]) {
    const level = `${y(value)}%`;
    figure.append(
      svg("line", { class: value ? "" : "axis", x1: "10%", x2: "96%", y1: level, y2: level }),
      svg("text", { x: "8%", y: level, dy: ".35em", "text-anchor": "end" }, `${value}`));
  }
  const stairs = steps.map((step, at) => `H${x(at + 1)}V${y(step.after)}`).join("");
  figure.append(svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("path", { d: `M10 ${y(0)}${stairs}H96` })));
  if (steps.length > LABELLED_STEPS) return figure;
  steps.forEach((step, at) => {
    const cx = `${x(at + 1)}%`;
    figure.append(
      svg("circle", { class: side(step.change), cx, cy: `${y(step.after)}%`, r: 4 },
        svg("title", {}, `${step.what}: ${step.after}`)),
      svg("text", { x: cx, y: "99%", "text-anchor": "middle" }, `${at + 1}`));
  });
  return figure;
}

function stepTable(steps) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const body = html("tbody");
  const head = html("thead", {}, row("th", ["Step", "What", "By", "To", "Line"]));
  const build = ([at, step]) =>
    row("td", [`${at + 1}`, text(step.what), signed(step.change), `${step.after}`, `${step.line}`]);
  return paged(body, [...steps.entries()], build, PAGE, html("table", {}, head, body));
}

function wording(session, rule) {
  const wordings = data.wordings[session.rules] ?? {};
  return Object.hasOwn(wordings, rule) && html("code", { class: "wording" }, text(wordings[rule]));
}

function proof(session, { steps }) {
  const standing = steps.filter((step) => step.stands);
  if (!standing.length) return html("p", { class: "aside" }, "No evidence stands.");
  return paged(html("ul", { class: "proof" }), standing, (step) =>
    html("li", {}, signed(step.change), " ", html("strong", {}, text(step.what)),
      step.premises && wording(session, step.what),
      step.premises && paged(html("ul", { class: "proof" }), step.premises,
        (index) => html("li", {}, premise(session, index)))));
}

function premise(session, index) {
  const statement = statementIn(session, index);
  const standing = statement.steps.filter((step) => step.stands);
  const says = (note) => [text(statement.words), " ", aside(`(${note})`)];
  if (standing.length > 1 || standing[0]?.premises) {
    return unfolding("premise", says(statement.cf), () => proof(session, statement));
  }
  const note = standing.length ? `${statement.cf}, ${standing[0].what}` : "no evidence";
  return html("span", {}, ...says(note));
}

function verdict(session, index) {
  const [words, cf, term] = session.statements[index];
  const figure = html("span", { class: `figure ${side(cf)}` }, `${cf}`);
  return unfolding("verdict", [text(words), aside(term), bar(cf), figure], () => {
    const statement = statementIn(session, index);
    return html("div", {},
      html("h4", {}, "Proof"), proof(session, statement),
      html("h4", {}, "Certainty, step by step"), chart(statement), stepTable(statement.steps));
  });
}

function output(session, [name, value, rule, line, premises]) {
  return unfolding("verdict output", [text(`${name} = ${value}`), aside(rule ?? "no rule")], () =>
    html("div", {}, wording(session, `${rule} ${name}`),
      paged(html("ul", { class: "proof" }), premises,
        (index) => html("li", {}, premise(session, index))),
      aside(`line ${line}`)));
}

function happening([line, words, consequences]) {
  const item = (each) => html("li", { class: "aside" }, text(each));
  return html("li", {}, text(words), " ", aside(`line ${line}`),
    consequences?.length && paged(html("ul"), consequences, item, SHORT_PAGE));
}

const HAPPENINGS = [
  ["failures", "Failures"],
  ["contradictions", "Contradictions"],
  ["changes", "Retracted and updated"],
  ["actions", "Actions"],
  ["others", "Other records"],
  ["conditions", "Conditions on hidden values"],
  ["inputs", "Inputs"],
  ["facts", "Facts that were given"],
];

function sessionSection({ session, outputs, verdicts, grounds, happenings }) {
  const section = html("section", { class: "session" },
    html("h2", {}, text(session.title)),
    html("p", { class: "aside" }, text(session.about)));
  const add = (title, items, list, build, size) =>
    items.length && section.append(
      html("h3", {}, `${title} (${count(items.length)})`), paged(list, items, build, size));
  add("Outputs", outputs, html("div"), (each) => output(session, each));
  add("Verdicts", verdicts, html("div"), (index) => verdict(session, index));
  add("Conclusions on the way", grounds, html("div"), (index) => verdict(session, index));
  HAPPENINGS.forEach(([, title], at) =>
    add(title, happenings[at], html("ul", { class: "plain" }), happening, SHORT_PAGE));
  if (data.rules[session.rules]) {
    section.append(unfolding("rules", ["Rules"], () => html("pre", {}, data.rules[session.rules])));
  }
  return section;
}

/** The parts of a session that mention the words, or null if none does. */
function narrowed(session, wanted) {
  const mentions = (words) => words.toLowerCase().includes(wanted);
  const whole = mentions(session.title) || mentions(session.about);
  const bears = (index) => {
    const [words, , , steps] = session.statements[index];
    return whole || mentions(words) || steps.some(([, what]) => mentions(what));
  };
  const view = {
    session,
    outputs: session.outputs.filter(([name, value, rule]) =>
      whole || mentions(`${name} = ${value}`) || mentions(rule ?? "")),
    verdicts: session.verdicts.filter(bears),
    grounds: session.grounds.filter(bears),
    happenings: HAPPENINGS.map(([name]) =>
      session[name].filter(([, words, more]) => whole || mentions(words) || more?.some(mentions))),
  };
  const parts = [view.outputs, view.verdicts, view.grounds, ...view.happenings];
  return whole || parts.some((part) => part.length) ? view : null;
}

const search = document.getElementById("search");

function showSessions() {
  const wanted = search.value.trim().toLowerCase();
  const views = data.sessions.map((session) => narrowed(session, wanted)).filter(Boolean);
  const found = views.reduce(
    (sum, view) => sum + view.outputs.length + view.verdicts.length + view.grounds.length, 0);
  document.getElementById("found").textContent = !wanted ? ""
    : !views.length ? `Nothing mentions “${wanted}”.`
    : `Found for “${wanted}”. Conclusions: ${count(found)}. Sessions: ${count(views.length)}.`;
  document.getElementById("sessions")
    .replaceChildren(paged(html("div"), views, sessionSection, SHORT_PAGE));
}

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(showSessions, 120);
});

// Paper cannot be unfolded, so the verdicts that are listed go on it open.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  for (let depth = 0; depth < PRINTED_DEPTH; depth++) {
    const folded = document.querySelectorAll(":is(.verdict, .premise):not([open])");
    for (const details of [...folded].slice(0, PRINTED_PARTS - openedForPrint.length)) {
      details.build();
      details.open = true;
      openedForPrint.push(details);
    }
  }
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint.splice(0)) details.open = false;
});

showSessions();
