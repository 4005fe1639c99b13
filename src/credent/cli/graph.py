"""`credent graph`: a picture of the inference network."""

from __future__ import annotations

from typing import Any

import click

import credent
from credent.cli import options
from credent.compiler.program import compiled
from credent.runtime import no_calls


@click.command("graph", short_help="Draw the inference network as SVG, DOT or Mermaid.")
@options.input_options
@options.threshold_option
@options.strict_option
@click.option("--goal", metavar="SENTENCE", help="Draw only what affects this statement or LET.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    help="Write to this .svg, .dot or .mmd file. Default: standard output.",
)
@click.option(
    "--format",
    type=click.Choice(["svg", "dot", "mermaid"], case_sensitive=False),
    help="Default: what the file's suffix says, or svg on standard output.",
)
def command(
    inputs: options.Inputs, goal: str | None, output: str | None, format: str | None, **rest: Any
) -> None:
    """Draw the network of RULES, with the certainties and values that FACTS or data give.

    \b
    Examples:
      credent graph rulesets/car_theft.rules rulesets/car_theft.facts -o graph.svg
      credent graph rulesets/football.rules --format mermaid
      credent graph rulesets/claims.rules --data rulesets/claim.json --goal route
    """
    ruleset, given = options.load_inputs(inputs)
    data, schema = options.load_data(inputs, ruleset, given), compiled(ruleset).inputs
    has_own_case = ruleset.facts and schema.required <= schema.own.keys()
    if given or data is not None or has_own_case:
        result = credent.consult(ruleset, given, data=data, functions=no_calls(), **rest)
        network = credent.graph(result, goal)
    else:
        network = credent.graph(ruleset, goal)
    if output is None or output == "-":
        # Each format is UTF-8, whatever the terminal's encoding.
        click.echo(network.written_as(format or "svg").encode(), nl=False)
    else:
        network.save(
            output, format, inputs=filter(None, (inputs.rules, *inputs.facts, inputs.data))
        )
