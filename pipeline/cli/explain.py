"""The `cpg explain` command."""

import math
from pathlib import Path
from typing import Annotated

import typer

from cpg.files import write_text

from .shared.opening import claim_output, open_model
from .shared.options import (
    AsJson,
    ModelFile,
    option,
)
from .shared.output import note, print_json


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
            print(f"This is the best of {_how_many(parses)} parses.")
    if svg:
        note(f"Wrote {svg}")
    if explanation.output is None:
        raise typer.Exit(1)


def _how_many(parses: float) -> str:
    if parses == math.inf:
        return "infinitely many"
    return f"{parses:,}" if parses < 1e30 else "very many"
