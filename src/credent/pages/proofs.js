// A node is a statement or a LET. Its rows are the lines of its proof, as `credent explain` has them.

const LABELLED_STEPS = 12;
/** Deeper than this, a proof is no longer indented, so that it fits a phone. */
const INDENTED_DEPTH = 6;
/** On paper, a statement deeper than this starts a proof of its own. */
const PRINTED_DEPTH = 16;

function readNode([words, rows, cf, note, steps = []]) {
  return {
    words, cf, note,
    rows: rows.map(([line, below, rule]) => ({ line, below, rule, isEvidence: rule !== false })),
    steps: steps.map(([line, what, change, after]) => ({ line, what, change, after })),
  };
}

/** Draws the proofs of one case. */
class Proofs {
  constructor({ nodes, isBrief }, wordings) {
    this.nodes = nodes;
    this.isBrief = isBrief;
    this.wordings = wordings;
    /** On paper each proof stands once. These have theirs, or have been promised one. */
    this.printed = new Set();
    this.postponed = [];
  }

  /** A verdict or an output, which unfolds to its proof. */
  verdict(number, isGround) {
    const { words, cf, note } = readNode(this.nodes[number]);
    const figure = cf !== null && [certaintyBar(cf), html("span", { class: `figure ${side(cf)}` }, `${cf}`)];
    return unfolding(cf === null ? "verdict output" : "verdict", [text(words), aside(say(note)), figure], () => {
      const node = readNode(this.nodes[number]);
      if (this.isBrief) return html("p", { class: "aside" }, "The page has no room for this proof.");
      const isPrinted = onPaper && isGround && this.printed.has(number);
      this.printed.add(number);
      const whole = isPrinted ? html("div", { class: "aside" }, "Its proof stands above.")
        : html("div", {}, html("h4", {}, say("Proof")), this.rows(node, 1));
      for (const later of this.postponed) {
        const rest = readNode(this.nodes[later]);
        whole.append(html("h4", {}, text(rest.words)), this.rows(rest, 1));
      }
      this.postponed = [];
      return fill(whole, {}, node.steps.length > (onPaper ? 1 : 0)
        ? [html("h4", {}, "Certainty, step by step"), chart(node), stepTable(node.steps)] : []);
    });
  }

  rows({ rows }, depth) {
    if (!rows.length) return html("p", { class: "aside" }, say("No evidence stands."));
    return paged(html("ul", { class: depth > INDENTED_DEPTH ? "proof deep" : "proof" }), rows, (row) => {
      const [, amount, rest] = row.line.match(/^([-+]\d\S*)? *(.*)$/s);
      const wording = row.rule && Object.hasOwn(this.wordings, row.rule) && this.wordings[row.rule];
      return html("li", row.isEvidence ? {} : { class: "aside" },
        amount && [html("strong", { class: side(+amount) }, amount), " "], text(rest.replace(/^told$|(?<=\d, )told(?=\))/g, () => say("told"))),
        wording && html("code", { class: "wording" }, text(wording)),
        row.below.length && paged(html("div"), row.below, (number) => this.premise(number, depth + 1)));
    });
  }

  premise(number, depth) {
    const node = readNode(this.nodes[number]);
    const says = [text(node.words), " ", node.cf !== null && aside(`(${node.cf})`)];
    if (onPaper) {
      const isNew = !this.printed.has(number);
      this.printed.add(number);
      if (isNew && depth > PRINTED_DEPTH) this.postponed.push(number);
      if (!isNew || depth > PRINTED_DEPTH) {
        return html("p", { class: "premise" }, says, " ", aside(say("has its proof elsewhere in this case")));
      }
    }
    return unfolding("premise", says, () => this.rows(node, depth));
  }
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
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const body = html("tbody");
  const head = html("thead", {}, row("th", ["Step", "What", "By", "To", "Line"]));
  const build = ([at, step]) =>
    row("td", [`${at + 1}`, text(step.what), signed(step.change), `${step.after}`, `${step.line}`]);
  return paged(body, [...steps.entries()], build, PAGE, html("table", { class: "steps" }, head, body));
}
