// Search is for whole words, in any letter case. What did not fire is no part of a case.

const HAPPENINGS = [
  ["failures", "Failures", "failure failures failed"],
  ["contradictions", "Contradictions", "contradiction contradictions"],
  ["changes", "Retracted and updated"],
  ["actions", "Actions"],
  ["observations", "Observations"],
  ["others", "Other records"],
  ["conditions", "Conditions on hidden values"],
  ["inputs", "Inputs"],
  ["facts", "Facts that were given"],
];

/** Thai, Lao, Japanese, Chinese and Korean put no space around a word. */
const LETTER = "[\\p{L}\\p{N}_](?<![\\u0e00-\\u0eff\\u3040-\\u9fff\\uac00-\\ud7af])";

const plainly = (words) => words.normalize().toLowerCase().replace(/"| (?==)|(?<==) /g, "");

/** A test of plain text, or null where nothing is typed. */
function wordsTest(typed) {
  const wanted = plainly(typed.trim().replace(/\s+/g, " "));
  if (!wanted) return null;
  const edge = (pattern, guard) => (new RegExp(pattern, "u").test(wanted) ? guard : "");
  const pattern = new RegExp(
    edge(`^${LETTER}`, `(?<!${LETTER})`) + wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
      + edge(`${LETTER}$`, `(?!${LETTER}|(?<=\\d)\\.\\d)`), "u");
  return (words) => words.includes(wanted) && pattern.test(words);
}

function wordsOf(node) {
  const { words, rows, steps } = readNode(node);
  const evidence = rows.filter((row) => row.isEvidence).map((row) => row.line);
  return [words, ...evidence, ...steps.map((step) => step.what)].join("\n");
}

const happeningWords = ([, words, more = []], alias = "") => [words, alias, ...more].join("\n");

/** All of a case that search looks at. */
function allWords(row, details) {
  const { about, fired = [], nodes = [], posteriors = [] } = details;
  const happenings = HAPPENINGS.flatMap(([name, , alias]) =>
    (details[name] ?? []).map((each) => happeningWords(each, alias)));
  const parts = [[row.name], about, row.cells[FAILURE] === null ? [] : [`failure failed ${row.cells[FAILURE]}`],
    row.cells[CONTRADICTION] === null ? [] : ["contradiction contradictions"], fired, nodes.map(wordsOf), posteriors.map(([words]) => words), happenings];
  return plainly(parts.flat().join("\n"));
}

/** A row's words are gathered when it is first searched. */
const passes = (row, test) => test(row.words ??= allWords(row, detailsOf(row)));

/** The numbers of the nodes that mention the words, or rest on one that does. */
function bearingOn(nodes, mentions) {
  const found = new Set([...nodes.keys()].filter((at) => mentions(wordsOf(nodes[at]))));
  const above = nodes.map(() => []);
  nodes.forEach((node, at) => {
    for (const row of readNode(node).rows) {
      if (row.isEvidence) for (const number of row.below) above[number].push(at);
    }
  });
  for (const number of found) for (const at of above[number]) found.add(at);
  return found;
}

/** The parts of a case that bear on the words. All do, if the words name the case itself. */
function narrowed(row, details, test) {
  const mentions = (words) => test(plainly(words));
  if (!test || [row.name, ...details.about].some(mentions)) return details;
  const found = bearingOn(details.nodes ?? [], mentions);
  const view = { ...details, isNarrowed: true };
  for (const name of ["outputs", "verdicts", "grounds"]) {
    view[name] = details[name]?.filter((number) => found.has(number));
  }
  for (const name of ["posteriors", "asserted"]) {
    view[name] = details[name]?.filter(([words]) => mentions(words));
  }
  for (const [name, , alias] of HAPPENINGS) {
    view[name] = details[name]?.filter((each) => mentions(happeningWords(each, alias)));
  }
  return view;
}
