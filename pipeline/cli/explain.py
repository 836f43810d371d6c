"""The `cpg explain` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from cpg.files import write_text

from .common import AsJson, ModelFile, claim_output, note, open_model, option, print_json


def explain(
    sentence: Annotated[str, typer.Argument(metavar="SENTENCE", help="In quotes.")],
    model: ModelFile = None,
    svg: Annotated[Path | None, option("FILE", "Also draw the tree here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how a sentence's output is built.

    Each rule has its program, its output so far and what taught it. The exit status is 1 if the
    model gives the sentence no output.

    Example: cpg explain --model derived/scan/model.json "jump left twice" --svg tree.svg
    """
    from dataclasses import asdict

    claim_output(svg, [model])
    opened = open_model(model)
    explanation = opened.explain(sentence)
    if svg:
        from ..report.derivation import derivation_svg

        write_text(svg, derivation_svg(opened, explanation))
    parses = explanation.parses
    if as_json:  # JSON has no infinity, and few readers take a number past a float's range.
        print_json(asdict(explanation) | {"parses": parses if parses < 1e308 else None})
    else:
        print(explanation)
        if parses > 1:
            many = "infinitely many" if parses == math.inf else "very many"
            print(f"This is the best of {f'{parses:,}' if parses < 1e30 else many} parses.")
    if svg:
        note(f"Wrote {svg}")
    raise typer.Exit(int(explanation.output is None))
