"""Rows drawn from a model's grammar, and labelled by the model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from cpg.errors import CPGError, DataError
from cpg.example import Example
from cpg.grammar.analysis.sampling import BATCHES_AHEAD, Bounds, sample
from cpg.model.model import Model
from cpg.model.store import digest
from cpg.version import VERSION

from ..execution.progress import progress
from ..execution.workers import Workers
from ..io.export import export


def sampled_rows(
    model: Model, size: int, bounds: Bounds, seed: int, excluded: Iterable[str], jobs: int | None
) -> Iterator[Example]:
    """Each output is the model's own translation, so a sentence that it refuses is passed over."""
    if size < 1:
        raise DataError(f"The size must be at least 1, not {size}.")
    bounds.check(model.grammar)
    untaught = _untaught(model)
    if missing := sorted(untaught.intersection(bounds.rules)):
        raise DataError(f"No example taught {missing[0]}, so the model cannot label a row with it.")

    parses = filter(None, (model.parser.try_parse(row.input) for row in model.examples))
    known_words = [word for parse in parses for word in parse.words]
    label, workers = partial(_label, model), Workers(jobs, most_ahead=BATCHES_AHEAD)
    found = sample(model.parser, bounds, seed, label, excluded, known_words, untaught, workers.map)
    line = 0
    for line, (text, output) in enumerate(islice(found, size), 1):
        yield Example(text, output, "", line)
    if not line:
        raise DataError(
            "No sentence was found that meets the bounds and that the model translates."
        )


def write_sample(
    model: Model,
    size: int,
    bounds: Bounds,
    seed: int,
    excluded: Sequence[str],
    out: Path,
    format: str | None,
    jobs: int | None,
) -> tuple[list[Path], dict[str, Any]]:
    """Stream the rows to a file, and return the paths written and the provenance."""
    provenance: dict[str, Any] = {
        "labels": "model-labelled",
        "version": VERSION,
        "model": dict(model.signature),
        "size": size,
        "seed": seed,
        **asdict(bounds),
        "excluded": {"rows": len(excluded), "inputs": digest(excluded)} if excluded else None,
    }

    def counted() -> Iterator[Example]:
        with progress("Sampling", size) as advance:
            for row in sampled_rows(model, size, bounds, seed, excluded, jobs):
                provenance["rows"] = row.line
                advance(1)
                yield row

    return export({"train": counted()}, out, format, provenance, categories=False), provenance


def _label(model: Model, text: str) -> str | None:
    try:
        return model.decide(text)
    except CPGError:
        return None


def _untaught(model: Model) -> set[str]:
    """The modules that the model always refuses, which are not worth drawing."""
    grammar, semantics = model.grammar.unsplit, model.semantics
    optional = {rule.module for rule in grammar.rules if not semantics.needs_program(rule)}
    missing = set(semantics.learnable(grammar)) - optional - model.table.keys()
    return missing | model.undecided
