"use strict";
// Everything is built as it is opened, a page at a time, and users' text goes in only as text nodes.

const PAGE = 50;
const SHORT_PAGE = 10;

/** Paper cannot be unfolded, so for print every list is whole and every fold is open. */
let onPaper = false;

/** The page's own phrases in another language, by their English. */
let translations = {};
const say = (english, ...values) => (Object.hasOwn(translations, english) ? translations[english] : english)
  .replace(/\{(\d)\}/g, (hole, at) => values[at] ?? hole);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc";
const RIGHT_TO_LEFT_RUN = new RegExp(
  `([${RIGHT_TO_LEFT}]+(?:[ \\d.,+\\-\\u200c\\u200d]+[${RIGHT_TO_LEFT}]+)*)`);
const SIGNED_NUMBER = /([-+]\d[\d.]*)/;
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const visible = (words) =>
  `${words}`.replace(UNSEEN, (each) => `\\u${each.charCodeAt().toString(16).padStart(4, 0)}`);

/** Arabic and Hebrew run from the right, and must not reorder the signs and figures beside them. */
function text(words) {
  const odd = (parts, build) => parts.map((part, at) => (at % 2 ? build(part) : part));
  const figures = (run) => odd(run.split(SIGNED_NUMBER), (each) => html("bdi", { dir: "ltr" }, each));
  return html("bdi", { dir: "ltr" },
    odd(visible(words).split(RIGHT_TO_LEFT_RUN), (run) => html("bdi", { dir: "rtl" }, figures(run))));
}

const aside = (words) => html("span", { class: "aside" }, text(words));
const side = (cf) => (cf > 0 ? "for" : cf < 0 ? "against" : "");
const count = (number) => number.toLocaleString("en", { maximumFractionDigits: 6 });
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;
const signed = (cf) => html("span", { class: side(cf) }, (cf > 0 ? "+" : "") + cf);

function button(attributes, action, ...children) {
  const node = html("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

/** Puts the first items in a list, and a button after it for the next ones. */
function paged(list, items, build, size = PAGE, frame = list) {
  let shown = 0;
  const showMore = () => {
    const nodes = items.slice(shown, (shown += onPaper ? Infinity : size)).map(build);
    fill(list, {}, nodes);
    more.hidden = shown >= items.length;
    more.textContent = say("Show more ({0} not shown)", count(items.length - shown));
    return nodes[0];
  };
  const more = button({ class: "more" }, () => {
    const first = showMore();
    (first.querySelector("summary, a, input") ?? fill(first, { tabindex: -1 }, [])).focus();
  });
  showMore();
  return html("div", {}, frame, !more.hidden && more);
}

/** A part that is built when it is first opened. */
function unfolding(className, summary, build) {
  const details = html("details", { class: className }, html("summary", {}, ...summary));
  const buildOnce = () => details.children.length > 1 || details.append(build());
  details.addEventListener("toggle", buildOnce);
  if (onPaper) {
    details.open = true;
    buildOnce();
  }
  return details;
}

/** From `from` to `to`, which are fractions of its width. */
function bar(from, to, className, axis) {
  return svg("svg", { class: `bar ${className}`, "aria-hidden": true },
    svg("rect", { class: "track", width: "100%", height: "100%" }),
    svg("rect", { x: `${100 * Math.min(from, to)}%`, width: `${100 * Math.abs(to - from)}%`, height: "100%" }),
    axis && svg("line", { x1: "50%", x2: "50%", y2: "100%" }));
}
const certaintyBar = (cf) => bar(0.5, 0.5 + cf / 2, side(cf), true);
const shareBar = (fraction, className = "share") => bar(0, Math.min(fraction, 1), className, false);

const CERTAINTY_SCALE = "A certainty runs from -1, definitely not, through 0, no evidence either way, "
  + "to +1, definitely. It weighs the evidence, and is not a probability.";
const PROBABILITY_SCALE = "A probability runs from 0, ruled out, to 1, certain. Together they make 1.";
const scale = (words) => html("p", { class: "aside scale" }, words);
