// The result: outputs, ranked conclusions with their advice, and what was entered.

function entryText(field, entry) {
  if (field.kind === "sign") return entry ? say(entry) : say("unknown");
  if (!Array.isArray(entry)) return field.kind === "yes/no" ? say(entry) : entry;
  return entry.map((item) => Object.values(item).filter(Boolean).join(", ")).join("; ");
}

/** `entered` has each field with its entry. */
function outcomeParts({ outputs, conclusions, contradictions, nodes, unlisted, session }, entered) {
  const proofs = new Proofs({ nodes }, {});
  const output = ([number, reasons]) => html("li", {}, proofs.verdict(number),
    reasons.length > 0 && html("ul", { class: "reasons" }, reasons.map((each) => prose("li", {}, each))));
  const conclusion = ([number, advice]) => html("li", {}, proofs.verdict(number),
    advice && html("div", { class: "advice" }, advice.split("\n\n").map((each) => prose("p", {}, each))));
  const given = entered.map(([field, entry]) => [field.label, entryText(field, entry)]).filter(([, said]) => said);
  return [
    html("h2", { tabindex: -1 }, say("Result")),
    contradictions.map((each) => html("p", { class: "warning" }, say("The evidence on this contradicts itself:"), " ", text(each))),
    outputs.length + conclusions.length === 0 && html("p", { class: "nothing" }, say("Nothing follows from these answers.")),
    html("ul", { class: "results" }, outputs.map(output)),
    paged(html("ol", { class: "results" }), conclusions, conclusion, SHORT_PAGE),
    unlisted > 0 && html("p", { class: "aside" }, say("{0} more are less certain.", count(unlisted))),
    conclusions.length > 0 && scale(say(CERTAINTY_SCALE)),
    given.length > 0 && [html("h3", {}, say("Your answers")), html("ul", { class: "plain" },
      given.map(([label, said]) => html("li", {}, text(label), " – ", html("strong", {}, text(said)))))],
    session && html("p", { class: "aside" }, say("Reference: {0}", session)),
  ].flat();
}
