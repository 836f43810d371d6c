"""The file of a weighted model: one JSON document, which needs no other file and runs no code."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from cpg import limits
from cpg.example import Example
from cpg.files import StrPath
from cpg.model.store import FORMAT, WEIGHTED, require, write_document
from cpg.weighted.confidence import Confidence
from cpg.weighted.decoder import Decoder
from cpg.weighted.expectations import Expectations
from cpg.weighted.modules import MAX_SLOTS, ROOT, Habit, Module
from cpg.weighted.names import Names
from cpg.weighted.scores import CONTEXT_VIEWS, Weights, column_counts
from cpg.weighted.words import Phrase

_HALF = "<f2"  # Each weight is a 16-bit float, with its low byte first.


class _Array(msgspec.Struct, forbid_unknown_fields=True):
    shape: list[Annotated[int, msgspec.Meta(ge=1)]]
    base64: bytes


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    kind: str
    signature: dict[str, Any]
    confidence: Confidence
    modules: list[Module]
    fillers: list[list[int]]
    habits: list[Habit]
    names: list[tuple[Phrase, dict[str, str | None]]]
    examples: tuple[Example, ...]
    features: list[str]
    weights: dict[str, _Array]
    expectations: Expectations = {}


def save(
    decoder: Decoder,
    confidence: Confidence,
    examples: tuple[Example, ...],
    signature: Mapping[str, Any],
    path: StrPath,
) -> None:
    file = _File(
        FORMAT,
        WEIGHTED,
        dict(signature),
        confidence,
        decoder.modules,
        decoder.fillers,
        list(decoder.habits.values()),
        list(decoder.names.classes.items()),
        examples,
        list(decoder.features),
        {
            name: _Array(list(array.shape), array.astype(_HALF).tobytes())
            for name, array in decoder.weights._asdict().items()
        },
        decoder.expectations,
    )
    write_document(path, msgspec.to_builtins(file))


def parts_of(
    document: dict[str, Any],
) -> tuple[Decoder, Confidence, tuple[Example, ...], dict[str, Any]]:
    """Return what a model is made of. Anything malformed fails here, and not at some sentence."""
    file = msgspec.convert(document, _File)
    modules = file.modules
    require(0 < len(modules) <= 3 * limits.WEIGHTED_MODULES, "modules")
    require(all(map(_is_sound, modules)) and len(modules[ROOT].texts) == 2, "modules")
    require(len(file.fillers) == sum(module.slots for module in modules), "fillers")
    require(all(ROOT < n < len(modules) for some in file.fillers for n in some), "fillers")
    require(all(map(math.isfinite, file.confidence.coefficients)), "confidence")
    habits = {habit.module: habit for habit in file.habits}
    require(all(modules[module].is_list for module in habits), "habits")
    arrays = {n: np.frombuffer(a.base64, _HALF).reshape(a.shape) for n, a in file.weights.items()}
    features = {feature: number for number, feature in enumerate(file.features)}
    weights = Weights(**arrays)
    names, expectations = Names(dict(file.names)), file.expectations
    surprises = [surprise for some in expectations.values() for surprise in some.values()]
    require(all(map(math.isfinite, surprises)), "expectations")
    decoder = Decoder(modules, file.fillers, habits, features, names, weights, expectations)
    (_, dimensions), (_, units) = weights.embedding.shape, weights.hidden.shape
    shapes = Weights(
        lexical=(len(file.features), len(modules)),
        embedding=(len(file.features), dimensions),
        hidden=(CONTEXT_VIEWS * dimensions, units),
        output=(units + dimensions + 1, sum(column_counts(decoder.trees))),
        link=(len(modules), len(file.fillers)),
        unanchored=(len(modules),),
        enter=(len(file.fillers),),
    )
    for array, shape in zip(weights, shapes):
        require(array.shape == shape and np.isfinite(array).all(), "weights")
    return decoder, file.confidence, file.examples, file.signature


def _is_sound(module: Module) -> bool:
    if module.spelling:
        return len(module.texts) == 1 and not module.fewest
    if module.fewest:
        return len(module.texts) == 3 and module.fewest in (1, 2)
    return 0 <= module.slots <= MAX_SLOTS
