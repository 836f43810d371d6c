"""The `cpg-data sample` command."""

from pathlib import Path
from typing import Annotated

from ...report.cells import plural
from ..shared.opening import claim_output, open_exact_model
from ..shared.options import AsJson, Format, InputColumn, Jobs, ModelFile, option
from ..shared.output import joined, note, print_json


def sample(
    size: Annotated[int, option("N", "The number of rows.", min=1)],
    out: Annotated[Path, option("FILE", "Where to write them. It may be /dev/stdout.")],
    model: ModelFile = None,
    seed: Annotated[int, option("N", "The same seed gives the same rows.")] = 0,
    min_length: Annotated[int, option("N", "The fewest words in an input.")] = 1,
    max_length: Annotated[int | None, option("N", "The most words in an input.")] = None,
    min_depth: Annotated[int, option("N", "How often a type must stand inside itself.")] = 0,
    max_depth: Annotated[int | None, option("N", "How often one may.")] = None,
    rule: Annotated[
        list[str] | None, option("NAME", "A rule or word that every row must use. May be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, option("FILE", "Rows or sentences to leave out. May be repeated.")
    ] = None,
    input_column: InputColumn = None,
    format: Format = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Draw distinct sentences from a model's grammar, and label them with the model.

    Example: cpg-data sample --model model.json --size 1000 --min-depth 4 --out deep.tsv
    """
    from cpg.grammar.analysis.sampling import Bounds

    from ...io.read import read_examples
    from ...splits.sample import write_sample

    claim_output(out, [model, *(exclude or [])])
    bounds = Bounds(min_length, max_length, min_depth, max_depth, tuple(rule or ()))
    excluded = [
        row.input
        for file in exclude or []
        for row in read_examples(file, unlabelled=True, input_column=input_column)
    ]
    written, record = write_sample(
        open_exact_model(model), size, bounds, seed, excluded, out, format, jobs
    )
    if as_json:
        print_json({"written": written} | record)
    else:
        count = plural(record["rows"], "model-labelled row")
        print(f"Wrote {count} to {joined(written)}")
    if record["rows"] < size:
        note(f"No more were found, so there are fewer than the {size:,} that you asked for.")
