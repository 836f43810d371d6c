"""The grammar as a Lark file and a lexicon, with types and rules named after their words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cpg.grammar.lexicon import Lexicon
from cpg.learn.induce.classes import WordClass, describe, senses_of
from cpg.learn.induce.rows import ROOT, Analysis, Filler, Rule, Slot
from cpg.learn.induce.types import Accepts, word_classes
from cpg.programs.substitution.program import LEMMA, Entry

_WIDTH = 100
_Member = Rule | WordClass
_Type = frozenset[_Member]


class Draft(NamedTuple):
    grammar: str
    lexicon: Lexicon
    dictionary: dict[str, Entry]  # Empty unless the outputs have variables.


def write(analyses: list[Analysis], accepts: Accepts, entries: Mapping[Slot, Entry]) -> Draft:
    """`entries` has what the word in a slot contributes, if the outputs have variables."""
    return _Writer(analyses, accepts, entries).draft()


class _Writer:
    def __init__(self, analyses: list[Analysis], accepts: Accepts, entries: Mapping[Slot, Entry]):
        self._has_variables = bool(entries)
        self._uses = Counter(filler for each in analyses for _, filler in each.fillings)
        self._senses = senses_of(analyses)
        self._entries: dict[WordClass, Entry] = {}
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
        self._parts = self._hierarchy()
        self._names: dict[_Type | WordClass, str] = {self._slots[ROOT]: "start"}
        self._taken = {"start", "WS"}

    def _classes(
        self, words: Iterable[Filler], slots: Iterable[Slot], entry: Entry
    ) -> list[WordClass]:
        commonest = sorted(map(str, words), key=lambda word: -self._uses[word])
        found = describe(commonest, list(slots), self._senses, self._has_variables)
        return [each._replace(entry=entry) for each in found] if self._has_variables else found

    def _hierarchy(self) -> dict[_Type, list[_Type | _Member]]:
        """Each type as the largest other types that it includes, and the rest of its members."""
        types = list(dict.fromkeys(self._slots.values()))
        while True:
            parts: dict[_Type, list[_Type | _Member]] = {}
            homes: dict[Rule, list[_Type]] = defaultdict(list)
            for whole in types:
                left, parts[whole] = set(whole), []
                for other in sorted(types, key=len, reverse=True):
                    if other != whole and other <= left:
                        parts[whole].append(other)
                        left -= other
                for member in sorted(left, key=self._order.__getitem__):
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
                new = [frozenset([rule]) for rule in sorted(new[0], key=self._order.__getitem__)]
                types += [each for each in new if each not in types]
            else:
                types.append(new[0])

    def draft(self) -> Draft:
        blocks, done = [], 0
        while done < len(self._names):  # Writing a type names those that it uses.
            symbol = list(self._names)[done]
            done += 1
            if isinstance(symbol, frozenset):
                blocks.append(self._block(symbol))
        classes = {name: each for each, name in self._names.items() if isinstance(each, WordClass)}
        lines, declared, lexicon = [], [], {}
        for name, each in classes.items():
            if each.in_lexicon:
                lexicon[name] = dict(each.words)
            choices = [] if each.in_lexicon else [_quoted(word) for word, _ in each.words]
            if choices := choices + ([f"/{each.pattern}/"] if each.pattern else []):
                lines.append(_wrapped(f"{name}:", choices, " | ", f"{' ' * len(name)}| "))
            else:
                declared.append(name)
        if lexicon:
            lines.append("\n// The lexicon lists the words of the larger classes.")
        if declared:
            lines.append(_wrapped("%declare", declared, " ", "%declare "))
        text = "\n\n".join([*blocks, "\n".join(lines).strip(), "%import common.WS\n%ignore WS\n"])
        dictionary = {name: each.entry for name, each in classes.items() if each.entry}
        return Draft(text.replace("\n\n\n\n", "\n\n"), lexicon, dictionary)

    def _block(self, whole: _Type) -> str:
        """Rules that differ only in one literal word are written as one."""
        name, lines = self._names[whole], []
        rules: list[tuple[str, list[list[str]], Rule]] = []
        for part in self._parts[whole]:
            if not isinstance(part, Rule):
                lines.append((self._symbol(part), ""))
                continue
            symbols = self._body(part)
            for output, choices, _ in rules:
                if output == part.output and not part.variant and len(choices) == len(symbols):
                    differ = [k for k, each in enumerate(symbols) if [each] != choices[k]]
                    if (
                        len(differ) == 1
                        and part.pattern[differ[0]]
                        and choices[differ[0]][0][0] == '"'
                    ):
                        choices[differ[0]].append(symbols[differ[0]])
                        break
            else:
                rules.append((part.output, [[symbol] for symbol in symbols], part))
        for _, choices, rule in rules:
            body = [own[0] if len(own) == 1 else f"({' | '.join(own)})" for own in choices]
            lines.append((" ".join(body), self._fresh(self._rule_name(rule), "rule ")))
        width = max((len(body) for body, alias in lines if alias), default=0)
        texts = [f"{body:{width}}  -> {alias}" if alias else body for body, alias in lines]
        return f"{name}: " + f"\n{' ' * len(name)}| ".join(texts)

    def _body(self, rule: Rule) -> list[str]:
        slots = (self._slots[rule, k] for k in range(rule.arity))
        return [_quoted(word) if word else self._symbol(next(slots)) for word in rule.pattern]

    def _symbol(self, part: _Type | WordClass) -> str:
        if isinstance(part, frozenset) and len(part) == 1:
            (member,) = part
            part = member if isinstance(member, WordClass) else part
        if isinstance(part, WordClass) and part.is_one_word:
            return _quoted(part.words[0][0])
        if part not in self._names:
            name = self._type_name(part) if isinstance(part, frozenset) else _class_name(part)
            self._names[part] = self._fresh(name)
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
        literals = [word for word in rule.pattern if word and word not in ")]}"]
        words = [word for word in literals if word.isalnum()]
        for k in range(rule.arity):
            classes = [each for each in self._slots[rule, k] if isinstance(each, WordClass)]
            if len(classes) == len(self._slots[rule, k]) and not words:
                largest = max(classes, key=self._class_rank)
                if largest.words or not literals:
                    return _word_name(largest)
        return _identifier(words or literals) or "pair"

    def _fresh(self, name: str, kind: str = "") -> str:
        number = 1
        while kind + (found := f"{name}_{number}" if number > 1 else name) in self._taken:
            number += 1
        self._taken.add(kind + found)
        return found


def _word_name(word_class: WordClass) -> str:
    return word_class.name or _identifier([word_class.words[0][0]]) or "word"


def _class_name(word_class: WordClass) -> str:
    return (word_class.name or f"like_{_word_name(word_class)}").upper()


def _identifier(words: list[str]) -> str:
    """Lark's names are in ASCII. A sign goes by its name in Unicode."""
    signs = {"(": "parentheses", "[": "brackets", "{": "braces", "-": "minus", "/": "slash"}
    parts = []
    for word in words[:3]:
        if len(word) == 1 and not word.isalnum():
            word = signs.get(word) or unicodedata.name(word, "").removesuffix(" SIGN")
        plain = unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode()
        parts += re.findall("[a-z0-9]+", plain)
    name = "_".join(parts)
    return f"n{name}" if name[:1].isdigit() else name


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _wrapped(start: str, items: list[str], separator: str, continuation: str) -> str:
    lines = [f"{start} {items[0]}"]
    for item in items[1:]:
        if len(lines[-1] + separator + item) > _WIDTH:
            lines.append(continuation + item)
        else:
            lines[-1] += separator + item
    return "\n".join(lines)
