"""What may be wrong with a grammar, and what would make it easier to learn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NamedTuple

from cpg.errors import GrammarError
from cpg.grammar.analysis.ambiguity import Ambiguity, find_ambiguity
from cpg.grammar.analysis.generate import Generator
from cpg.grammar.analysis.writing import write_sentence
from cpg.grammar.grammar import Grammar, Rule
from cpg.grammar.parsing.parser import Parser


class UselessType(NamedTuple):
    type: str
    line: int


class Refactoring(NamedTuple):
    """One of the two in the paper's section 5.3. Neither changes the language."""

    kind: str  # "reuse" a type for a sequence, or "merge" a type into its one use.
    type: str
    line: int
    before: str
    after: str


class Use(NamedTuple):
    rule: str
    line: int
    sentence: str | None  # None if no sentence uses the rule.


@dataclass(frozen=True)
class Findings:
    unreachable: list[UselessType]
    unproductive: list[UselessType]
    ambiguity: Ambiguity
    refactorings: list[Refactoring]


def check_grammar(parser: Parser, seen: Iterable[str] = ()) -> Findings:
    """`seen` words are tried in the classes that a pattern defines."""
    grammar = parser.grammar
    generator = Generator(grammar, seen)
    reached = grammar.reached(grammar.start, lambda rule: rule.body)
    firsts = [grammar.rules[rules[0]] for rules in grammar.rules_of.values()]
    types = [UselessType(rule.head, rule.line) for rule in firsts if not rule.is_repetition]
    return Findings(
        [each for each in types if each.type not in reached],
        [each for each in types if not generator.productive(each.type)],
        find_ambiguity(generator, parser),
        refactorings(grammar),
    )


def shortest_uses(grammar: Grammar, name: str, seen: Iterable[str] = ()) -> list[Use]:
    """The shortest sentence through each rule with this alias, type or text."""
    names: dict[str, list[int]] = {}
    for index, rule in enumerate(grammar.rules):
        for each in dict.fromkeys([rule.module, rule.alias or rule.head, rule.head, rule.name]):
            names.setdefault(each, []).append(index)
    if (name := " ".join(name.split())) not in names:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, names, 1))
        raise GrammarError(f"No rule has the alias, type or text {name!r}.{hint}")
    generator, parser = Generator(grammar, seen), Parser(grammar)
    uses = []
    for index in names[name]:
        rule, sentence = grammar.rules[index], None
        if generator.usable(index):
            sentence = write_sentence(parser, generator.shortest(index)[1])
        uses.append(Use(rule.name, rule.line, sentence))
    return uses


def refactorings(grammar: Grammar) -> list[Refactoring]:
    """Only a type with one rule can stand for its body, or be replaced by it."""
    only = [grammar.rules[rules[0]] for rules in grammar.rules_of.values() if len(rules) == 1]
    phrases = {rule.body: rule for rule in only if len(rule.body) > 1 and not rule.is_repetition}
    lengths = sorted(set(map(len, phrases)), reverse=True)
    found = []
    uses: dict[str, list[tuple[Rule, int]]] = {}

    def suggest(kind: str, type: str, rule: Rule, at: int, size: int, new: tuple[str, ...]) -> None:
        after = replace(rule, body=(*rule.body[:at], *new, *rule.body[at + size :]))
        found.append(Refactoring(kind, type, rule.line, rule.name, after.name))

    for rule in grammar.rules:
        for at, symbol in enumerate(rule.body):
            uses.setdefault(symbol, []).append((rule, at))
            for size in lengths:
                inside = at + size <= len(rule.body) and size < len(rule.body)
                if inside and (phrase := phrases.get(rule.body[at : at + size])):
                    suggest("reuse", phrase.head, rule, at, size, (phrase.head,))
    reused = {each.type for each in found}
    for phrase in only:
        if len(uses.get(phrase.head, ())) != 1 or phrase.head in (grammar.start, *reused):
            continue
        user, at = uses[phrase.head][0]
        # Merging pays only if it makes one module out of two.
        pair = (phrase, user)
        alone = all(len(grammar.modules[rule.module]) == 1 for rule in pair)
        if alone and user is not phrase and not any(r.unit or r.is_repetition for r in pair):
            suggest("merge", phrase.head, user, at, 1, phrase.body)
    return found


def same_programs(grammar: Grammar, programs: Mapping[str, object]) -> list[list[str]]:
    """Groups of modules with one program and as many arguments: one alias would do for each."""
    groups: dict[tuple[int, object], list[str]] = {}
    for module, (rule, *_) in grammar.modules.items():
        if module in programs and not rule.unit and not rule.is_repetition:
            groups.setdefault((len(rule.arguments), programs[module]), []).append(module)
    return [modules for modules in groups.values() if len(modules) > 1]
