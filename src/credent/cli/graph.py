"""`credent graph`: a picture of the inference network."""

from __future__ import annotations

import click

from credent.cli import options


@click.command("graph", short_help="Draw the inference network as SVG, DOT or Mermaid.")
@options.input_options
@options.threshold_option
@options.strict_option
@click.option("--goal", metavar="SENTENCE", help="Draw only what affects this statement.")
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
    rules: str,
    facts: tuple[str, ...],
    told: tuple[str, ...],
    encoding: str | None,
    threshold: float | None,
    strict: bool,
    goal: str | None,
    output: str | None,
    format: str | None,
) -> None:
    """Draw the network of RULES, coloured by certainty if there are FACTS.

    \b
    Examples:
      credent graph rulesets/car_theft.rules rulesets/car_theft.facts -o graph.svg
      credent graph rulesets/football.rules --format mermaid
    """
    from credent.authoring.graphs import graph
    from credent.consultation import consult
    from credent.runtime import no_calls

    ruleset, given = options.load_inputs(rules, facts, told, encoding)
    if given or ruleset.facts:
        result = consult(ruleset, given, threshold=threshold, strict=strict, functions=no_calls())
        network = graph(result, goal)
    else:
        network = graph(ruleset, goal)
    if output is None or output == "-":
        # Each format is UTF-8, whatever the terminal's encoding.
        click.echo(network.written_as(format or "svg").encode(), nl=False)
    else:
        network.save(output, format, inputs=(rules, *facts))
