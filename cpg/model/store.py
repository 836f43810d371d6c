"""The model file: one readable JSON document, which needs no other file and runs no code."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from typing import Any

from cpg.errors import ModelError
from cpg.example import Example
from cpg.files import StrPath, read_text, write_text
from cpg.grammar.grammar import Grammar, Rule, Terminal
from cpg.model.model import Model
from cpg.programs.copy.kind import SLICES, Copy, Slice
from cpg.programs.semantics import Programs, Semantics
from cpg.programs.substitution.kind import Entry, Layout, Substitution

FORMAT = 1
_LARGEST = 1e100  # Of a weight or a priority, so that their sums stay finite.

# A shape is a type or a value, a tuple of choices, [any number of these], [one, of, each],
# {str: any keys} or {"exactly": these keys}.
_STEPS = [(int, str, [int, tuple(SLICES)])]
_ENTRY = {"terms": [str], "objects": [str]}
_FILLINGS = [{"slot": [int, int], "object": ([int, int], None)}]
_PROGRAMS = {"copy": {str: (_STEPS, None)}, "substitution": {str: (_ENTRY, _FILLINGS, None)}}
_RULE = {
    "head": str,
    "body": [str],
    "arguments": [int],
    "module": str,
    "unit": bool,
    "priority": int,
    "line": int,
    "alias": str,
    "is_repetition": bool,
    "family": str,
    "places": [int],
}
_CLASS = {
    "name": str,
    "words": {str: (str, None)},
    "pattern": (str, None),
    "ignore_case": bool,
    "priority": int,
}
_SHAPES = {
    "format": FORMAT,
    "signature": dict,
    "undecided": [str],
    "weights": [[[int], (float, int)]],
    "examples": [[str, str, str, int]],
    "semantics": (
        {"kind": "copy"} | dict.fromkeys(vars(Copy()), bool),
        {
            "kind": "substitution",
            "dictionary": ({str: _ENTRY}, None),
            "layout": dict.fromkeys(vars(Layout()), str),
            "gaps": [str],
        },
    ),
    "start": str,
    "rules": [_RULE],
    "lexicon": [_CLASS],
    "ignore": [str],
    "written": {str: str},
}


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


def save(model: Model, path: StrPath) -> None:
    semantics: Any = model.semantics
    grammar = model.grammar
    settings = {"kind": type(semantics).__name__.lower(), **asdict(semantics)}
    if settings.get("dictionary") is not None:
        settings["dictionary"] = _write_programs(semantics.dictionary)
    data = {
        "format": FORMAT,
        "signature": model.signature,
        "in_words": {module: model.show(module) for module in model.programs},
        "programs": _write_programs(model.programs),
        "rivals": [[_write_programs(rival) for rival in rivals] for rivals in model.rivals],
        "undecided": sorted(model.undecided),
        "weights": [[feature, weight] for feature, weight in sorted(model.weights.items())],
        "examples": model.examples,
        "semantics": settings,
        "start": grammar.start,
        "rules": [vars(rule) for rule in grammar.rules],
        "lexicon": [vars(terminal) for terminal in grammar.terminals],
        "ignore": grammar.ignore,
        "written": grammar.written,
    }
    data["checksum"] = digest(data)
    write_text(path, _readable(data))


def load(path: StrPath) -> Model:
    """Open a model that `Model.save` or `cpg train` wrote."""
    try:
        data = json.loads(read_text(path, ModelError))
        version = data["format"]
    except (ValueError, KeyError, TypeError, RecursionError, ModelError) as error:
        if isinstance(error, ModelError) and "UTF-8" not in str(error):
            raise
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
        raise ModelError(f"{path} is damaged or was edited: its checksum does not match.")
    try:
        return _read_model(data)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError, re.error) as error:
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


def _write_programs(programs: Programs) -> dict[str, Any]:
    def write(program: Any) -> Any:
        if isinstance(program, Entry):
            return program._asdict()
        if isinstance(program, dict):
            return [{"slot": slot, "object": source} for slot, source in sorted(program.items())]
        return program

    return {module: write(program) for module, program in programs.items()}


def _read_programs(data: dict[str, Any], copying: bool) -> dict[str, Any]:
    def read(program: Any) -> Any:
        if program is None:
            return None
        if copying:
            return tuple(Slice(*step) if isinstance(step, list) else step for step in program)
        if isinstance(program, dict):
            return Entry(tuple(program["terms"]), tuple(program["objects"]))
        return {tuple(s["slot"]): s["object"] and tuple(s["object"]) for s in program}

    return {module: read(program) for module, program in data.items()}


def _complete_rule(rule: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 kept these facts in a rule's names, and knew no families."""
    name, module = " ".join([f"{rule['head']}:", *rule["body"]]), str(rule["module"])
    alias = "" if module == name else module.split()[0].partition("(")[0]
    return {
        "alias": alias,
        "is_repetition": "+@" in rule["head"],
        "family": "",
        "places": [],
    } | rule


def _read_model(data: dict[str, Any]) -> Model:
    data["rules"] = list(map(_complete_rule, data["rules"]))
    data.setdefault("written", {})
    table = _PROGRAMS[data["semantics"]["kind"]]
    for key, shape in (_SHAPES | {"programs": table, "rivals": [[table]]}).items():
        _require(_fits(data.get(key), shape), key)
    rules = [
        r | {key: tuple(r[key]) for key in ("body", "arguments", "places")} for r in data["rules"]
    ]
    grammar = Grammar(
        data["start"],
        tuple(Rule(**rule) for rule in rules),
        tuple(Terminal(**terminal) for terminal in data["lexicon"]),
        tuple(data["ignore"]),
        written=data["written"],
    )
    settings = data["semantics"]
    copying = settings.pop("kind") == "copy"
    semantics: Semantics
    if copying:
        semantics = Copy(**settings)
    else:
        dictionary = settings["dictionary"] and _read_programs(settings["dictionary"], False)
        semantics = Substitution(dictionary, Layout(**settings["layout"]), tuple(settings["gaps"]))
    model = Model(
        grammar,
        semantics,
        _read_programs(data["programs"], copying),
        tuple(tuple(_read_programs(r, copying) for r in rivals) for rivals in data["rivals"]),
        frozenset(data["undecided"]),
        {tuple(feature): float(weight) for feature, weight in data["weights"]},
        tuple(Example(*row) for row in data["examples"]),
        dict(data["signature"]),
    )
    _check_grammar(grammar)
    for programs in semantics.supplied(), model.programs, *chain(*model.rivals):
        for module, program in programs.items():
            _require(program is None or _suits(grammar, module, program), module)
    _require(all(abs(weight) < _LARGEST for weight in model.weights.values()), "weights")
    # Anything else that is malformed should fail here, and not at the first sentence that needs it.
    model.parser, model.run  # noqa: B018
    return model


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"bad {what}")


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, tuple):
        return any(_fits(value, each) for each in shape)
    if isinstance(shape, list) and isinstance(value, list):
        shapes = shape * len(value) if len(shape) == 1 else shape
        return len(value) == len(shapes) and all(map(_fits, value, shapes))
    if isinstance(shape, dict) and isinstance(value, dict):
        if str in shape:
            return all(_fits(each, shape[str]) for each in value.values())
        return value.keys() == shape.keys() and all(_fits(value[k], shape[k]) for k in shape)
    return type(value) is shape if isinstance(shape, type) else value == shape


def _check_grammar(grammar: Grammar) -> None:
    names = [*grammar.rules_of, *(terminal.name for terminal in grammar.terminals)]
    _require(all(names) and len(set(names)) == len(names), "names")
    _require(grammar.start in grammar.rules_of, "start")
    _require(all(abs(t.priority) < _LARGEST for t in grammar.terminals), "lexicon")
    for rule in grammar.rules:
        places = sorted(set(rule.arguments).intersection(range(len(rule.body))))
        sharing = grammar.modules[rule.module][0]
        _require(list(rule.arguments) == places and abs(rule.priority) < _LARGEST, rule.name)
        _require(bool(rule.module.strip()) and len(sharing.arguments) == len(places), rule.name)
        _require(not rule.unit or len(rule.body) == len(places) == 1, rule.name)


def _suits(grammar: Grammar, module: str, program: Any) -> bool:
    """Whether the program is of the module's kind, and names only children that it has."""
    rules = grammar.modules.get(module)
    children = range(len(rules[0].arguments) if rules else 0)
    if isinstance(program, Entry):
        return not rules and not program.fault() and "".join(chain(*program)).isprintable()
    if isinstance(program, dict):
        objects = list(filter(None, program.values()))
        named = all(child in children for child, _ in [*program, *objects])
        is_rule = bool(rules) and module not in grammar.terminal_index
        return is_rule and named and all(k >= 0 for _, k in objects)
    steps = [step.child if isinstance(step, Slice) else step for step in program]
    return all(isinstance(step, str) or step in children for step in steps)
