"""The model file: one readable JSON document, which needs no other file and runs no code."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Annotated, Any, TypeVar

import msgspec

from cpg.errors import DataError, GrammarError, ModelError
from cpg.example import Example
from cpg.files import StrPath, open_binary, write_text
from cpg.grammar.grammar import Grammar, Rule, Terminal
from cpg.model import format1
from cpg.model.translator import Translator
from cpg.programs.kinds import KINDS
from cpg.programs.semantics import Programs

FORMAT = 2
WEIGHTED = "weighted"  # The `kind` of a file that cpg/weighted/store.py reads.
NOT_EXACT = (
    "is a weighted model, with no grammar or programs. Use it with predict, explain or eval."
)
_LARGEST = 1e100  # Of a weight or a priority, so that their sums stay finite.

_Model = TypeVar("_Model", bound=Translator)
_Weight = Annotated[float, msgspec.Meta(gt=-_LARGEST, lt=_LARGEST)]


class _File(msgspec.Struct, forbid_unknown_fields=True):
    """Programs are held as `cpg show` prints them."""

    format: int
    signature: dict[str, Any]
    programs: dict[str, str]
    given: list[str]
    rivals: list[dict[str, str | None]]
    undecided: list[str]
    weights: list[tuple[tuple[int, ...], _Weight]]
    examples: tuple[Example, ...]
    semantics: dict[str, Any]
    start: str
    start_is_assumed: bool
    rules: tuple[Rule, ...]
    lexicon: tuple[Terminal, ...]
    ignore: tuple[str, ...]
    written: dict[str, str]


def digest(data: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def grammar_digest(grammar: Grammar) -> str:
    """It changes with the rules or the lexicon, and not with comments or layout."""
    # The other fields follow from these, and a grammar saved by release 0.1.0 lacks them.
    fields = "head", "body", "arguments", "module", "unit", "priority"
    rules = [{key: vars(rule)[key] for key in fields} | {"line": 0} for rule in grammar.rules]
    return digest([grammar.start, rules, [vars(t) for t in grammar.terminals], grammar.ignore])


def subset_digest(examples: Iterable[Example]) -> str:
    """It changes with the inputs, the outputs or their order."""
    return digest([row[:2] for row in examples])


def save(model: Translator, path: StrPath) -> None:
    grammar, semantics = model.grammar, model.semantics

    def shown(program: object, module: str) -> str:
        return semantics.show(grammar.unsplit, module, program)

    file = _File(
        FORMAT,
        dict(model.signature),
        {module: shown(program, module) for module, program in model.programs.items()},
        sorted(model.given),
        [{m: None if p is None else shown(p, m) for m, p in r.items()} for r in model.rivals],
        sorted(model.undecided),
        sorted(model.weights.items()),
        model.examples,
        {"kind": semantics.name, **msgspec.to_builtins(semantics)},
        grammar.start,
        grammar.start_is_assumed,
        grammar.rules,
        grammar.terminals,
        grammar.ignore,
        grammar.written,
    )
    write_document(path, msgspec.to_builtins(file))


def write_document(path: StrPath, data: dict[str, Any]) -> None:
    write_text(path, _readable(data | {"checksum": digest(data)}))


def load(path: StrPath, cls: type[_Model]) -> _Model:
    data = read_document(path)
    if data.get("kind") == WEIGHTED:
        raise ModelError(f"{path} {NOT_EXACT}")
    with blaming(path):
        return model_of(data, cls)


def read_document(path: StrPath) -> dict[str, Any]:
    """The JSON of a model of either kind, once its format and its checksum are checked."""
    try:
        with open_binary(path) as file:
            data = json.loads(file.read())
        version = data["format"]
    except DataError as error:
        raise ModelError(str(error)) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ModelError(
            f"{path} is not a model file, or is damaged. A model is the JSON that `cpg train` "
            "writes; pickles are never opened."
        ) from None
    if isinstance(version, int) and version > FORMAT:
        raise ModelError(
            f"{path} has format {version}, from a newer release; this one reads format {FORMAT}. "
            "Upgrade cpg-toolkit."
        )
    # One changed digit in a program would otherwise give wrong translations in silence.
    if data.pop("checksum", None) != digest(data):
        raise ModelError(
            f"{path} is damaged or was edited: its checksum does not match. To change a program, "
            "use `cpg show` and `cpg train --programs`."
        )
    return dict(data)


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Report whatever goes wrong in building a model as damage to its file."""
    try:
        yield
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        re.error,
        msgspec.MsgspecError,
        GrammarError,
    ) as error:
        raise ModelError(f"{path} is damaged: {error!r}.") from None


def _readable(data: dict[str, Any]) -> str:
    """JSON with one line for each program, rule, word class and example."""

    def text(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def block(value: Any) -> str:
        if value and isinstance(value, dict):
            return "{\n" + ",\n".join(f"  {text(k)}: {text(v)}" for k, v in value.items()) + "\n }"
        if value and isinstance(value, list | tuple):
            return "[\n" + ",\n".join(f"  {text(item)}" for item in value) + "\n ]"
        return text(value)

    return "{\n" + ",\n".join(f" {text(key)}: {block(data[key])}" for key in data) + "\n}\n"


def model_of(data: dict[str, Any], cls: type[_Model]) -> _Model:
    file = msgspec.convert(format1.upgraded(data) if data["format"] == 1 else data, _File)
    grammar = Grammar(
        file.start, file.rules, file.lexicon, file.ignore, file.start_is_assumed, file.written
    )
    _check_grammar(grammar)
    semantics = msgspec.convert(file.semantics, KINDS[file.semantics["kind"]])
    semantics.check(grammar.unsplit)

    modules = set(semantics.learnable(grammar.unsplit))
    require(modules.issuperset(chain(file.programs, *file.rivals)), "programs")

    def read(texts: dict[str, str] | dict[str, str | None]) -> Programs:
        return {
            module: None if text is None else semantics.read(grammar.unsplit, module, text)
            for module, text in texts.items()
        }

    model = cls(
        grammar,
        semantics,
        read(file.programs),
        tuple(map(read, file.rivals)),
        frozenset(file.undecided),
        dict(file.weights),
        file.examples,
        file.signature,
        frozenset(file.given),
    )
    # Anything else that is malformed should fail here, and not at the first sentence that needs it.
    model.parser, model.run  # noqa: B018
    return model


def require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def _check_grammar(grammar: Grammar) -> None:
    names = [*grammar.rules_of, *(terminal.name for terminal in grammar.terminals)]
    require(all(names) and len(set(names)) == len(names), "names")
    require(grammar.start in grammar.rules_of, "start")
    require(all(abs(t.priority) < _LARGEST for t in grammar.terminals), "lexicon")
    for rule in grammar.rules:
        places = sorted(set(rule.arguments).intersection(range(len(rule.body))))
        sharing = grammar.modules[rule.module][0]
        require(list(rule.arguments) == places and abs(rule.priority) < _LARGEST, rule.name)
        require(bool(rule.module.strip()) and len(sharing.arguments) == len(places), rule.name)
        others = (symbol for at, symbol in enumerate(rule.body) if at not in places)
        require(all(symbol in grammar.terminal_index for symbol in others), rule.name)
        require(not rule.family or len(rule.places) == len(rule.body), rule.name)
        require(not rule.unit or len(rule.body) == len(places) == 1, rule.name)
