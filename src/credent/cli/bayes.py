"""`credent bayes`: the probability of each hypothesis after each observation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import click

from credent.bayes import Posteriors, posterior
from credent.cli import options
from credent.cli.terminal import bar, column, paint, print_json, print_lines, safe
from credent.errors import CredentError
from credent.values.terms import ranked

#: Whether each option says that its evidence is present.
_OBSERVING = {"--observe": True, "--absent": False}
_TAKING_A_VALUE = (*_OBSERVING, "--audit", "--encoding")


class _Observing(click.Command):
    """Keeps --observe and --absent in the order typed, which click forgets between two options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = list(_with_an_option_each(args))
        order = self.make_parser(ctx).parse_args(list(args))[2]
        remaining = super().parse_args(ctx, args)
        given = {flag: iter(ctx.params.pop(flag.lstrip("-"), None) or ()) for flag in _OBSERVING}
        flags = [each.opts[0] for each in order if each.opts[0] in _OBSERVING]
        ctx.params["observations"] = [(next(given[flag]), _OBSERVING[flag]) for flag in flags]
        return remaining


def _with_an_option_each(args: list[str]) -> Iterator[str]:
    """Once RULES has been named, `--observe a b` is `--observe a --observe b`."""
    option, has_rules = None, False
    for previous, argument in pairwise(["", *args]):
        if argument.startswith("--") or argument == "-h":
            option = argument
        elif previous not in _TAKING_A_VALUE:
            if has_rules and option in _OBSERVING and not options.is_rule_file(argument):
                yield option
            has_rules = True
        yield argument


@click.command("bayes", cls=_Observing, short_help="Weigh evidence by Bayes' rule.")
@click.argument("rules", type=options.PATH_OR_DASH)
@click.argument("more", metavar="[MORE.rules]...", nargs=-1)
@click.option("--observe", multiple=True, metavar="SENTENCE", help="Evidence that is present.")
@click.option("--absent", multiple=True, metavar="SENTENCE", help="Evidence that is not so.")
@options.encoding_option
@options.audit_option
@options.json_option
def command(
    rules: str,
    more: tuple[str, ...],
    observations: list[tuple[str, bool]],
    encoding: str | None,
    audit: str | None,
    as_json: bool,
) -> None:
    """Rank the hypotheses of RULES, a file of probabilities, after each observation.

    It also names the evidence that would tell the most, and checks each expert's claim.

    \b
    Examples:
      credent bayes rulesets/joko.rules --observe "Joko leaves the house"
      credent bayes rulesets/lapindo.rules --absent "mud keeps flowing" --json
    """
    for path in more:
        if not options.is_rule_file(path):
            hint = "put each sentence in quotes, after --observe or --absent"
            raise CredentError(f'"{path}" is not a .rules file', hint=hint)
    ruleset, _ = options.load_inputs(options.Inputs(rules, more, encoding=encoding))
    result = posterior(ruleset, observations, audit=audit)
    if as_json:
        print_json(_as_data(result))
    else:
        print_lines(list(_report(result)))


def _as_data(result: Posteriors) -> dict[str, Any]:
    return {
        "posteriors": dict(result),
        "steps": [step._asdict() for step in result.steps],
        "claims": [{**claim._asdict(), "place": str(claim.place)} for claim in result.claims],
        "most_telling": result.most_telling and result.most_telling._asdict(),
        "notes": result.notes,
    }


def _report(result: Posteriors) -> Iterator[str]:
    yield from _table("Priors", result.priors)
    for step in result.steps:
        heading = f"{'Observed' if step.present else 'Absent'}: {step.statement}"
        yield from ("", *_table(heading, step.posteriors))
    if result.claims:
        yield from ("", paint("Claims", bold=True))
    for claim in result.claims:
        verdict = paint("agrees", "green") if claim.agrees else paint("disagrees", "red")
        yield safe(f"  {claim.rule}: IF {' AND '.join(claim.evidence)} THEN {claim.statement}")
        yield f"    claims {claim.claimed:g}; Bayes' rule gives {claim.posterior:.6f}: {verdict}"
    remarks = list(result.notes)
    if result.most_telling:
        statement, bits = result.most_telling
        remarks.append(f'It would tell the most to know whether "{statement}" ({bits:.3g} bits).')
    yield from ["", *map(safe, remarks)] if remarks else ()


def _table(heading: str, probabilities: Mapping[str, float]) -> Iterator[str]:
    rows = ranked(probabilities)
    yield paint(safe(heading), bold=True)
    for hypothesis, p in zip(column(rows), rows.values()):
        yield f"  {hypothesis}  {p:.6f}  {bar(p)}".rstrip()
