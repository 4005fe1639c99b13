"""`credent ask`: a consultation that asks for the facts and inputs that it needs."""

from __future__ import annotations

import io
import sys
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

import credent
from credent.cli import ask_inputs, options
from credent.cli.run import advice_lines, output_lines
from credent.cli.terminal import Exit, exit_if, paint, print_json, print_lines, safe
from credent.compiler.program import compiled
from credent.errors import CredentError
from credent.model.expressions import spell_value
from credent.model.rules import Ruleset
from credent.outcome import outcome_as_data, worth_showing
from credent.values.terms import fold_term, term_for

if TYPE_CHECKING:
    from credent.interview.dialogue import Interview
    from credent.interview.questions import Question

MAX_ANSWER = 100_000

_HELP = (
    "Answer with a number from -1 to 1, a term such as probably, or yes, no or unknown.",
    "You can also say why, undo, help or quit.",
)
_HELP_WITH_VALUES = 'Give a value, such as 39, or several with certainties: Mike=0.8; "Mary Ann".'


@click.command("ask", short_help="Work back from a goal, asking for the facts that it needs.")
@options.input_options
@click.option(
    "--goal", metavar="GOAL", help="A sentence or a LET. Default: all LETs and final conclusions."
)
@options.threshold_option
@options.strict_option
@options.audit_option
@click.option(
    "--resume/--fresh",
    default=True,
    help="Continue the same consultation if LOG holds it unfinished (the default), or start over.",
)
@click.option(
    "--context",
    metavar="NAME=VALUE",
    multiple=True,
    callback=options.read_context,
    help="What to record in LOG about this case, such as case=C-2417. Only that case is resumed.",
)
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", help="Show only the N most certain."
)
@options.json_option
def command(
    inputs: options.Inputs, resume: bool, top: int | None, as_json: bool, **settings: Any
) -> None:
    """Work back from a goal through RULES, and ask only for what can still change it.

    Answers come from the terminal or a pipe, one a line. What is given is not asked. The end
    of input or Ctrl-C gives what is known so far. CALLs are never made.

    \b
    Examples:
      credent ask rulesets/football.rules
      credent ask rulesets/car_theft.rules --goal "Mike is guilty" --audit trail.jsonl
      credent ask rulesets/claims.rules --goal route --set claim.amount=900
    """
    if options.STANDARD_INPUT in (inputs.rules, *inputs.facts, inputs.data):
        raise CredentError('standard input carries the answers, so "-" cannot name a file')
    ruleset, given = options.load_inputs(inputs)
    settings["data"] = options.load_data(inputs, ruleset, given, whole=False)
    if resume and settings["audit"] is not None:
        interview = credent.resume_interview(ruleset, given, **settings)
    else:
        interview = credent.Interview(ruleset, given, **settings)
    with interview, suppress(KeyboardInterrupt, EOFError):
        _Dialogue(interview, to_stderr=as_json).run()
    _report(interview, ruleset, top, as_json)


class _Dialogue:
    def __init__(self, interview: Interview, to_stderr: bool) -> None:
        self._interview, self._to_stderr = interview, to_stderr
        self._last: Question | None = None
        self._typed = sys.stdin is not None and sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            encoding = sys.stdin.encoding if self._typed else "utf-8-sig"
            sys.stdin.reconfigure(encoding=encoding, errors="replace")

    def run(self) -> None:
        answers, inputs = self._interview.answers, self._interview.inputs
        if answers or inputs:
            self._say("Resuming with these answers (--fresh starts over):")
            self._say(
                *(f"  {name} = {spell_value(value)}" for name, value in inputs.items()),
                *(f"  {statement} = {cf:g}" for statement, cf in answers.items()),
            )
        if self._typed and (first := self._interview.question):
            self._say(*_HELP[1:] if first.input else _HELP)
        while question := self._interview.question:
            reply = self._ask(question)
            word = None if ask_inputs.is_choice(question.input, reply) else fold_term(reply)
            if word == "quit":
                return
            try:
                self._handle(reply, word, question)
            except CredentError as error:
                self._say(*(f"  {line.strip()}" for line in str(error).split("\n")))

    def _handle(self, reply: str, word: str | None, question: Question) -> None:
        if word in ("why", "why?"):
            self._say(*([f"  {link}" for link in question.why()] or ["  it is the goal itself"]))
        elif word == "undo":
            self._interview.undo()
        elif word in ("help", "?") and question.input:
            self._say(*ask_inputs.help_for(question, question.input), _HELP[1])
        elif word in ("help", "?"):
            self._say(_HELP_WITH_VALUES if question.variables else _HELP[0], _HELP[1])
        elif "\ufffd" in reply:
            raise CredentError("this answer has bytes that are not text", hint="send it as UTF-8")
        elif question.input:
            self._interview.answer(ask_inputs.meant(question.input, reply))
        elif word:
            self._interview.answer(reply)

    def _ask(self, question: Question) -> str:
        wanted = " and ".join(f"?{name}" for name in question.variables)
        prompt = question.text or (f"{question}: what is {wanted}?" if wanted else f"{question}?")
        if question.input:
            prompt = ask_inputs.prompt(question, question.input)
            if question is not self._last and (menu := ask_inputs.menu(question.input)):
                self._say(*menu)
        self._last = question
        line = ""
        try:
            click.echo(f"{safe(prompt)} ", nl=False, err=self._to_stderr)
            line = sys.stdin.readline(MAX_ANSWER + 1) if sys.stdin else ""
        finally:
            # A terminal has shown the answer and ended the line. Anything else has done neither.
            if not (self._typed and line.endswith("\n")):
                is_hidden = self._typed or question.is_private or len(line) > MAX_ANSWER
                self._say("" if is_hidden else line.strip())
        if len(line) > MAX_ANSWER:
            raise CredentError(f"an answer is longer than {MAX_ANSWER:,} characters")
        if not line:
            raise EOFError
        return line.strip()

    def _say(self, *lines: str) -> None:
        click.echo("\n".join(map(safe, lines)), err=self._to_stderr)


def _report(interview: Interview, ruleset: Ruleset, top: int | None, as_json: bool) -> None:
    outputs, result = interview.outputs, interview.result
    conclusions = dict(islice(worth_showing(interview.conclusions, bool(outputs)).items(), top))
    finished, contradictions = interview.question is None, result.contradictions
    if as_json:
        answers = [{"statement": s, "cf": cf} for s, cf in interview.answers.items()]
        outcome = outcome_as_data(ruleset, result, conclusions, outputs)
        if ruleset.has_data:
            is_private = compiled(ruleset).formulas.is_private
            inputs = {n: value for n, value in interview.inputs.items() if not is_private(n)}
            outcome["inputs"] = inputs
        print_json({**outcome, "answers": answers, "finished": finished})
    else:
        print_lines([""] if finished else ["", "Stopped early. On what is known so far:"])
        lines = [*output_lines(outputs, result)]
        for statement, cf in conclusions.items():
            lines.append(paint(f"{safe(statement)}: {term_for(cf)} ({cf:.6f})", bold=True))
            lines += advice_lines(ruleset, statement, cf)
        print_lines(lines or ["No rule reached a conclusion."])
        print_lines(map(safe, contradictions))
    exit_if(contradictions, Exit.CONTRADICTION)
