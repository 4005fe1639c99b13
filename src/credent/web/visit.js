// One person's visit. It lives in this page's memory alone: the history has only a view's number,
// so neither the address nor the browser's records hold an answer.

const [screenView, paper] = ["screen", "paper"].map((id) => document.getElementById(id));

/** What the form holds, and the views of this visit. A view is a function that gives its parts. */
let entries, views, visit;
let isWaiting = false;

function startOver() {
  [entries, views, visit] = [Object.create(null), [formView], Math.random()];
}

function currentView() {
  return (history.state?.visit === visit && views[history.state.view]) || formView;
}

function draw(problems = {}) {
  screenView.replaceChildren(html("div", {}, currentView()(problems)));
  const focused = screenView.querySelector("[aria-invalid=true]");
  (focused ?? screenView.querySelector("h2, [data-asked] :is(input, select, button)"))?.focus({ preventScroll: !focused });
}

function go(view) {
  history.pushState({ visit, view: views.push(view) - 1 }, "");
  draw();
  scrollTo(0, 0);
}

/** Gives the service's answer, or else shows what went wrong and keeps all that was typed. */
async function send(path, request) {
  if (isWaiting) return null;
  isWaiting = true;
  const asking = currentView();
  const url = `${location.pathname.replace(/\/?$/, "/")}page/${path}`;
  let status, reply;
  try {
    const response = await fetch(location.origin + url, {
      method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request),
    });
    [status, reply] = [response.status, await response.json()];
  } catch {
    reply = { error: say("The service cannot be reached. Try again.") };
  }
  isWaiting = false;
  if (asking !== currentView()) return null;
  if (status === 200) return reply;
  draw(reply.entries);
  if (!screenView.querySelector("[aria-invalid=true]")) {
    const causes = Object.values(reply.entries ?? [reply.error]).join(" ");
    complain(status === 409 ? say("The rules have changed. Reload this page.") : causes).focus();
  }
  return null;
}

function complain(words) {
  const alert = screenView.querySelector("[role=alert]");
  alert.textContent = words;
  return alert;
}

function sending(action, parts, ...buttons) {
  const form = html("form", { novalidate: "" }, parts, html("p", { class: "problem", role: "alert", tabindex: -1 }), buttons);
  return on(form, "submit", (event) => {
    event.preventDefault();
    // A date that is half typed has no value, and must not pass for one that was left out.
    const halfTyped = [...form.querySelectorAll("input")].find((each) => each.validity.badInput);
    if (!halfTyped) return action();
    complain(say("Check this entry."));
    fill(halfTyped, { "aria-invalid": true }, []).focus();
  });
}

const problemOf = (problems, field) => Object.hasOwn(problems, field.subject) && problems[field.subject];

function formView(problems) {
  const signs = fields.filter((each) => each.kind === "sign");
  const typed = fields.filter((each) => each.kind !== "sign");
  const submit = async () => {
    const sent = new Map(Object.entries(structuredClone(entries)));
    const reply = await send("form", { entries });
    const entered = fields.filter((each) => sent.has(each.subject)).map((each) => [each, sent.get(each.subject)]);
    if (reply) go(outcomeView(reply.outcome, entered));
  };
  return [
    canInterview && fields.length > 1 && button({ class: "link" }, () => ask([]), say("Ask me one question at a time")),
    sending(submit, [
      html("h2", { tabindex: -1 }, say(signs.length && !typed.length ? "Tick what applies, or say how sure you are" : "Your case")),
      typed.map((each) => inputField(each, entries, problemOf(problems, each))),
      signs.length > 0 && typed.length > 0 && html("h3", {}, say("Tick what applies, or say how sure you are")),
      signs.length > 0 && signList(signs, entries),
    ].flat(), html("div", { class: "buttons pinned" }, html("button", { class: "main" }, say("Show the result")))),
  ];
}

/** `entered` has each question so far, with its answer. */
async function ask(entered, stop = false) {
  const reply = await send("interview", { answers: entered.map(([field, entry]) => [field.subject, entry]), stop });
  if (reply) go(reply.question ? questionView(reply.question, entered) : outcomeView(reply.outcome, entered));
}

function questionView(field, entered) {
  const own = Object.create(null);
  const next = () => ask([...entered, [field, structuredClone(own[field.subject])]]);
  const termButton = ([term, label]) => button({ "aria-pressed": own[field.subject] === term }, () => {
    own[field.subject] = term;
    next();
  }, prose("span", {}, label));
  const choices = [...terms.map(([term]) => [term, say(term)]), ...(terms.some(([, cf]) => !cf) ? [] : [["", say(terms.at(-1)[1] < 0 ? "unknown" : "no, or not sure")]])];
  const link = ([needed, goal, rule]) => html("li", {}, text(say("“{0}” bears on “{1}”.", needed, goal)), html("code", { class: "wording" }, text(rule)));
  return (problems) => sending(next, [
    html("p", { class: "aside" }, say("Question {0}", entered.length + 1)),
    field.kind === "sign"
      ? [prose("h2", { tabindex: -1 }, field.label), html("div", { class: "terms" }, choices.map(termButton))]
      : [fill(inputField(field, own, problemOf(problems, field)), { "data-asked": "" }, []), html("button", { class: "main" }, say("Next"))],
    field.why.length > 0 && html("details", { class: "why" }, html("summary", {}, say("Why do you ask?")), html("ul", {}, field.why.map(link))),
  ].flat(), html("div", { class: "buttons" },
    button({ class: "link" }, () => history.back(), say("Back")),
    entered.length > 0 && button({ class: "link" }, () => ask(entered, true), say("Stop, and show the result"))));
}

function outcomeView(outcome, entered) {
  return () => [...outcomeParts(outcome, entered), html("div", { class: "buttons" },
    button({}, () => history.back(), say("Change an answer")),
    button({}, () => print(), say("Print")),
    button({}, () => {
      startOver();
      go(formView);
    }, say("Start again")))];
}

addEventListener("popstate", () => draw());
addEventListener("beforeprint", () => {
  onPaper = screenView.querySelector(".results") !== null;
  if (onPaper) paper.replaceChildren(html("div", {}, currentView()()));
  onPaper = false;
});
addEventListener("afterprint", () => paper.replaceChildren());

startOver();
draw();
