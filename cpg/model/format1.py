"""Model files of format 1 (release 0.1.0), brought up to format 2."""

from contextlib import suppress
from typing import Any

import msgspec

from cpg.errors import CPGError
from cpg.grammar.grammar import Grammar
from cpg.grammar.parsing.parser import Parser
from cpg.programs.copy.program import PASS, UNSEEN, Call, Computed, Template
from cpg.programs.kinds import KINDS
from cpg.programs.semantics import Programs
from cpg.programs.substitution.program import Entry, Fillings


class _Filling(msgspec.Struct):
    slot: tuple[int, int]
    object: tuple[int, int] | None


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    new = {key: value for key, value in old.items() if key != "in_words"}
    new |= {"rules": [_rule(rule) for rule in old["rules"]], "given": []}
    new |= {"start_is_assumed": False, "written": {}}
    settings = new["semantics"] = dict(old["semantics"])
    spaced = settings.pop("spaced", None)  # Only copy programs have it.
    layout = settings.get("layout", {})
    if layout:
        others = [layout["front_separator"]] if layout["front"] else []
        settings["layout"] = {key: layout[key] for key in ("variable", "separator")}
        settings["layout"]["other_separators"] = others
    if entries := settings.get("dictionary"):
        settings["dictionary"] = {name: _entry(entry, layout) for name, entry in entries.items()}
    parts = {"start": new["start"], "rules": new["rules"], "terminals": new["lexicon"]}
    grammar = msgspec.convert(parts | {"ignore": new["ignore"]}, Grammar)
    semantics = msgspec.convert(settings, KINDS[settings["kind"]])

    def read(programs: dict[str, Any]) -> dict[str, Any]:
        def convert(program: Any) -> Any:
            return _substitution(program, layout) if spaced is None else _template(program, spaced)

        return {module: p if p is None else convert(p) for module, p in programs.items()}

    def shown(programs: Programs) -> dict[str, str | None]:
        return {m: p if p is None else semantics.show(grammar, m, p) for m, p in programs.items()}

    programs = read(old["programs"])
    if spaced is not None:
        implied = semantics.without_defaults(grammar, _implied(grammar, old) | programs)
        programs |= {m: p for m, p in implied.items() if m not in old["undecided"]}
    new["programs"] = shown(programs)
    new["rivals"] = [shown(read(rival)) for rivals in old["rivals"] for rival in rivals]
    return new


def _rule(rule: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept these facts in a rule's names, and knew no families."""
    name, module = " ".join([f"{rule['head']}:", *rule["body"]]), str(rule["module"])
    alias = "" if module == name else module.split()[0].partition("(")[0]
    return rule | {"alias": alias, "is_repetition": "+@" in rule["head"]}


def _entry(old: dict[str, Any], layout: dict[str, Any]) -> Entry:
    entry = msgspec.convert([old["terms"], old["objects"]], Entry)
    if not layout["front"]:
        return entry
    return entry.with_front(layout["front"], layout["front_separator"], layout["separator"])


def _substitution(program: Any, layout: dict[str, Any]) -> Entry | Fillings:
    if isinstance(program, dict):
        return _entry(program, layout)
    return Fillings.of({f.slot: f.object for f in msgspec.convert(program, list[_Filling])})


def _template(program: Any, spaced: bool) -> Template:
    steps = msgspec.convert(program, list[int | str | tuple[int, str]])
    unit = None if spaced else "pieces"
    return Template(
        tuple(Computed(s[0], (Call(s[1], unit),)) if isinstance(s, tuple) else s for s in steps),
        spaced,
    )


def _implied(grammar: Grammar, old: dict[str, Any]) -> dict[str, object]:
    """Format 1 let every unit rule pass its child on, and did not list what was always dropped."""
    implied: dict[str, object] = {}
    parser = Parser(grammar)
    for sentence, *_ in old["examples"]:
        with suppress(CPGError):
            words, derivation, _ = parser.parse(sentence)
            implied |= {n.module: UNSEEN for n in grammar.nodes(derivation, words) if n.module}
    return implied | {rule.module: PASS for rule in grammar.rules if rule.unit}
