"""A weighted model, as users hold it. It translates free wording, and says how sure it is."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cpg import limits
from cpg.errors import CPGError, LimitError, ParseError
from cpg.example import Example, clipped
from cpg.files import StrPath
from cpg.model.explain import Explanation, Part
from cpg.model.interface import AnyModel, Guess
from cpg.programs.copy.kind import Copy
from cpg.weighted import store
from cpg.weighted.confidence import Confidence
from cpg.weighted.decoder import Decoder, Reading
from cpg.weighted.modules import Node
from cpg.weighted.words import Sentence, split_words


@dataclass(frozen=True, eq=False, repr=False)
class WeightedModel(AnyModel):
    decoder: Decoder
    confidence: Confidence
    examples: tuple[Example, ...]
    signature: Mapping[str, Any]

    semantics = Copy()

    def translate(self, sentence: str, best_guess: bool = False) -> str:
        """Raises UnsureError where the model is not sure enough, unless `best_guess` is set."""
        (guess,) = self.guesses([sentence])
        return guess.answer(best_guess)

    def guesses(self, sentences: Iterable[str], advise: bool = True) -> list[Guess]:
        return [self._guess(reading) for reading in self._readings(sentences)]

    def explain(self, sentence: str) -> Explanation:
        """The tree of the best guess, with the words that gave each symbol."""
        (reading,) = self._readings([sentence])
        if isinstance(reading, CPGError):
            raise reading
        guess = self._guess(reading)
        parts = tuple(self._parts(reading.tree, reading.sentence, 0))
        if guess.refusal:
            return Explanation(sentence, None, str(guess.refusal), 1, parts, guess.probability)
        return Explanation(sentence, guess.output, "", 1, parts, guess.probability)

    def save(self, path: StrPath) -> None:
        store.save(self.decoder, self.confidence, self.examples, self.signature, path)

    def __repr__(self) -> str:
        return f"<WeightedModel of {len(self.decoder.modules):,} modules>"

    def _readings(self, texts: Iterable[str]) -> list[Reading | CPGError]:
        sentences = [checked_words(text) for text in texts]
        readings = iter(self.decoder.read([s for s in sentences if isinstance(s, Sentence)]))
        no_tree = "No output that the model can write fits these words."
        return [
            each if isinstance(each, CPGError) else next(readings) or ParseError(no_tree)
            for each in sentences
        ]

    def _guess(self, reading: Reading | CPGError) -> Guess:
        if isinstance(reading, CPGError):
            return Guess(None, None, reading)
        output, confidence = self.decoder.write(reading.tree), self.confidence
        return Guess(output, confidence.probability(reading), confidence.refusal(reading))

    def _parts(self, node: Node, sentence: Sentence, depth: int) -> Iterator[Part]:
        module = self.decoder.modules[node.module]
        words = sentence.between(node.start, node.end) if node.end else ""
        if node.value:
            source = "copied"
        elif node.anchor is None:
            source = "implied" if depth else ""
        else:
            source = f"from: {sentence.between(node.anchor, node.anchor + 1)}"
        name, output = module.name, clipped(self.decoder.write(node), 1000)
        yield Part(depth, name, words, module.symbol, source, output, "")
        for child in node.children:
            yield from self._parts(child, sentence, depth + 1)


def checked_words(text: str) -> Sentence | CPGError:
    """Return the words of a text, or the reason why a weighted model cannot read it."""
    if len(text) > limits.WEIGHTED_CHARACTERS:
        return LimitError(
            f"A weighted model reads at most {limits.WEIGHTED_CHARACTERS:,} characters at a time."
        )
    sentence = split_words(text)
    if len(sentence.words) > limits.WEIGHTED_WORDS:
        return LimitError(
            f"The sentence has {len(sentence.words):,} words and marks. A weighted model reads "
            f"at most {limits.WEIGHTED_WORDS}."
        )
    return sentence if sentence.words else ParseError("The sentence is empty.")
