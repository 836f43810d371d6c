"""The grammar as a Lark file and a lexicon, with types and rules named after their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cpg.grammar.lexicon import Lexicon
from cpg.learn.induce.drafts.classes import WordClass, changes_of_case, describe, senses_of
from cpg.learn.induce.drafts.naming import Names, block, identifier, lark_file, quoted
from cpg.learn.induce.drafts.templates import programs_of
from cpg.learn.induce.trees.rules import ROOT, Accepts, Analysis, Filler, Rule, Slot
from cpg.learn.induce.trees.types import Typed, word_classes
from cpg.programs.copy.program import Program, Template
from cpg.programs.substitution.program import LEMMA, Entry

_WIDTH = 100
_Member = Rule | WordClass
_Type = frozenset[_Member]


class Draft(NamedTuple):
    grammar: str
    lexicon: Lexicon
    dictionary: dict[str, Entry]  # Empty unless the outputs have variables.
    programs: dict[str, Program]  # By a rule's alias, or the name of a word's module.


def write(typed: Typed, entries: Mapping[Slot, Entry]) -> Draft:
    """`entries` has what the word in a slot contributes, if the outputs have variables."""
    return _Writer(*typed, entries).draft()


class _Writer:
    def __init__(self, analyses: list[Analysis], accepts: Accepts, entries: Mapping[Slot, Entry]):
        self._has_variables = bool(entries)
        self._uses = Counter(filler for each in analyses for _, filler in each.fillings)
        self._senses = senses_of(analyses)
        cases = {} if entries else changes_of_case(self._senses, accepts)
        if cases:
            self._senses = senses_of(analyses, cases)
        members: dict[Slot, list[_Member]] = {
            slot: [f for f in fillers if isinstance(f, Rule)] for slot, fillers in accepts.items()
        }
        plain = {slot: fillers for slot, fillers in accepts.items() if slot not in entries}
        for slots, words in word_classes(plain).items():
            for word_class in self._classes(words, slots, Entry(objects=(LEMMA,))):
                for slot in slots:
                    members[slot].append(word_class)
        for slot, entry in entries.items():
            members[slot] += self._classes(accepts[slot], [slot], entry)
        self._slots = {slot: frozenset(own) for slot, own in members.items()}
        self._order = {m: k for k, m in enumerate(m for own in members.values() for m in own)}
        self._parts = _hierarchy(list(self._slots.values()), self._order)
        literal = {slot for slot, own in self._slots.items() if _only_word(own)}
        self._templates = {} if entries else programs_of(analyses, literal, cases)
        self._programs: dict[str, Program] = {}
        self._names: dict[_Type | WordClass, str] = {self._slots[ROOT]: "start"}
        self._symbols, self._aliases = Names(), Names()

    def _classes(
        self, words: Iterable[Filler], slots: Iterable[Slot], entry: Entry
    ) -> list[WordClass]:
        commonest = sorted(map(str, words), key=lambda word: (-self._uses[word], word))
        found = describe(commonest, list(slots), self._senses, self._has_variables)
        return [each._replace(entry=entry) for each in found] if self._has_variables else found

    def draft(self) -> Draft:
        blocks, done = [], 0
        while done < len(self._names):  # Writing a type names those that it uses.
            symbol = list(self._names)[done]
            done += 1
            if isinstance(symbol, frozenset):
                blocks.append(self._block(symbol))
        classes = {name: each for each, name in self._names.items() if isinstance(each, WordClass)}
        lexicon = {name: dict(each.words) for name, each in classes.items() if each.in_lexicon}
        lines, declared = [], []
        for name, each in classes.items():
            if choices := self._choices(name, each):
                lines.append(_wrapped(f"{name}:", choices, " | ", f"{' ' * len(name)}| "))
            else:
                declared.append(name)
        if lexicon:
            lines.append("\n// The lexicon lists the words of the larger classes.")
        if declared:
            lines.append(_wrapped("%declare", declared, " ", "%declare "))
        text = lark_file(*blocks, "\n".join(lines).strip())
        dictionary = {name: each.entry for name, each in classes.items() if each.entry}
        return Draft(text, lexicon, dictionary, self._programs)

    def _choices(self, name: str, word_class: WordClass) -> list[str]:
        """What the grammar lists for a class. The listed words are given their programs."""
        choices = []
        if not word_class.in_lexicon:
            for word, token in word_class.words:
                choices.append(quoted(word))
                if token:
                    self._programs[f'{name} "{word}"'] = Template((token,))
        if word_class.pattern:
            choices.append(f"/{word_class.pattern}/")
        return choices

    def _block(self, whole: _Type) -> str:
        name, lines = self._names[whole], []
        for part in self._parts[whole]:
            if isinstance(part, Rule):
                continue
            if word := _only_word(part):
                text, token = word
                template = Template((token,))
                lines.append((quoted(text), self._alias(identifier([text]) or "word", template)))
            else:
                lines.append((self._symbol(part), ""))
        for rule, choices in self._alternatives(whole):
            body = [own[0] if len(own) == 1 else f"({' | '.join(own)})" for own in choices]
            alias = self._alias(self._rule_name(rule), self._templates.get(rule))
            lines.append((" ".join(body), alias))
        return block(name, lines)

    def _alternatives(self, whole: _Type) -> list[tuple[Rule, list[list[str]]]]:
        """The type's own rules. Those that differ only in one literal word are written as one."""
        found: list[tuple[Rule, list[list[str]]]] = []
        for rule in (part for part in self._parts[whole] if isinstance(part, Rule)):
            symbols = self._body(rule)
            for other, choices in found:
                differ = [k for k, (a, b) in enumerate(zip(symbols, choices)) if [a] != b]
                if len(differ) != 1 or len(choices) != len(symbols) or not self._same(rule, other):
                    continue
                (at,) = differ
                if symbols[at].startswith('"') and choices[at][0].startswith('"'):
                    choices[at].append(symbols[at])
                    break
            else:
                found.append((rule, [[symbol] for symbol in symbols]))
        return found

    def _same(self, rule: Rule, other: Rule) -> bool:
        if self._has_variables:
            return rule.output == other.output
        return rule in self._templates and self._templates[rule] == self._templates.get(other)

    def _alias(self, name: str, template: Program | None) -> str:
        alias = self._aliases.fresh(name)
        if template:
            self._programs[alias] = template
        return alias

    def _body(self, rule: Rule) -> list[str]:
        slots = (self._slots[rule, k] for k in range(rule.arity))
        return [quoted(word) if word else self._symbol(next(slots)) for word in rule.pattern]

    def _symbol(self, part: _Type | WordClass) -> str:
        if isinstance(part, frozenset) and len(part) == 1:
            (member,) = part
            part = member if isinstance(member, WordClass) else part
        if word := _only_word(part):
            return quoted(word[0])
        if part not in self._names:
            name = self._type_name(part) if isinstance(part, frozenset) else _class_name(part)
            self._names[part] = self._symbols.fresh(name)
        return self._names[part]

    def _type_name(self, whole: _Type) -> str:
        if own := [part for part in self._parts[whole] if isinstance(part, Rule)]:
            return f"{self._rule_name(max(own, key=self._uses.__getitem__))}_phrase"
        classes = [each for each in whole if isinstance(each, WordClass)]
        if len(classes) < len(whole):
            return "phrase"
        return f"like_{_word_name(max(classes, key=self._class_rank))}"

    def _class_rank(self, word_class: WordClass) -> tuple[int, int]:
        return len(word_class.words), -self._order[word_class]

    def _rule_name(self, rule: Rule) -> str:
        """Its literal words, or else the commonest word of its first slot that holds only words."""
        if rule.pattern == (None,) and any(isinstance(m, Rule) for m in self._slots[rule, 0]):
            return "rival" if rule.variant else "whole"
        literals = [word for word in rule.pattern if word and word not in (")", "]", "}")]
        words = [word for word in literals if word.isalnum()]
        for k in range(rule.arity):
            classes = [each for each in self._slots[rule, k] if isinstance(each, WordClass)]
            if len(classes) == len(self._slots[rule, k]) and not words:
                largest = max(classes, key=self._class_rank)
                if largest.words or not literals:
                    return _word_name(largest)
        return identifier(words or literals) or "pair"


def _hierarchy(types: list[_Type], order: dict[_Member, int]) -> dict[_Type, list[_Type | _Member]]:
    """Each type as the largest other types that it includes, and the rest of its members."""
    types = list(dict.fromkeys(types))
    while True:
        parts: dict[_Type, list[_Type | _Member]] = {}
        homes: dict[Rule, list[_Type]] = defaultdict(list)
        for whole in types:
            left, parts[whole] = set(whole), []
            for other in sorted(types, key=len, reverse=True):
                if other != whole and other <= left:
                    parts[whole].append(other)
                    left -= other
            for member in sorted(left, key=order.__getitem__):
                parts[whole].append(member)
                if isinstance(member, Rule):
                    homes[member].append(whole)
        # A rule is written once, so those that several types would list get their own type.
        shared: dict[tuple[_Type, ...], set[_Member]] = defaultdict(set)
        for rule, own in homes.items():
            if len(own) > 1:
                shared[tuple(own)].add(rule)
        new = [frozenset(rules) for rules in shared.values()]
        if not new:
            return parts
        # Types may overlap so that even this one is passed over. A single rule never is.
        if new[0] in types:
            new = [frozenset([rule]) for rule in sorted(new[0], key=order.__getitem__)]
            types += [each for each in new if each not in types]
        else:
            types.append(new[0])


def _only_word(part: _Type | WordClass) -> tuple[str, str] | None:
    """A class of one listed word that always writes the same is written as a literal."""
    member, *others = part if isinstance(part, frozenset) else [part]
    if others or isinstance(member, Rule) or member.pattern or member.in_lexicon:
        return None
    (word, token), *more = member.words
    return (word, token) if token and not more else None


def _word_name(word_class: WordClass) -> str:
    return word_class.name or identifier([word_class.words[0][0]]) or "word"


def _class_name(word_class: WordClass) -> str:
    """Classes of the same words are told apart by the constants of their terms."""
    tokens = " ".join(word_class.entry.terms).split() if word_class.entry else []
    constants = [token for token in dict.fromkeys(tokens) if token.isalpha() or token == "*"]
    parts = [word_class.name or f"like_{_word_name(word_class)}", identifier(constants)]
    return "_".join(filter(None, parts)).upper()


def _wrapped(start: str, items: list[str], separator: str, continuation: str) -> str:
    lines = [f"{start} {items[0]}"]
    for item in items[1:]:
        if len(lines[-1] + separator + item) > _WIDTH:
            lines.append(continuation + item)
        else:
            lines[-1] += separator + item
    return "\n".join(lines)
