"""The names that a model knows, from its training rows and from the user's lexicon."""

from functools import lru_cache

from cpg.weighted.modules import Module, Spelling
from cpg.weighted.words import Phrase, Sentence


class Names:
    def __init__(self, classes: dict[Phrase, dict[str, str | None]]) -> None:
        """A name has classes. In each it may have a lemma, which is written in its place."""
        self.classes = classes

    def classes_of(self, words: Phrase) -> list[str]:
        return list(self.classes.get(words, ()))

    def copy(self, module: Module, sentence: Sentence, start: int, end: int) -> str | None:
        """Return what a copying module writes for some words, or None if it cannot."""
        assert module.spelling
        lemma = self.classes.get(sentence.words[start:end], {}).get(module.symbol)
        return _written(module.spelling, lemma or sentence.between(start, end))


_written = lru_cache(maxsize=4096)(Spelling.write)
