"""From pairs whose outputs are trees to a weighted model."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from threading import Event
from typing import NamedTuple

import loky

from cpg.errors import CPGError, LearningError, LimitError
from cpg.example import Example
from cpg.grammar.lexicon import Lexicon
from cpg.learn.cases import quote
from cpg.learn.induce.clock import Clock
from cpg.learn.threads import one_torch_thread
from cpg.learn.weighted.calibration import calibrate
from cpg.learn.weighted.shapes import shapes_of
from cpg.learn.weighted.trainer import FULL, TRIAL, Trainer
from cpg.model.store import digest, subset_digest
from cpg.trees import NotATreeError, Tree, read_tree
from cpg.version import VERSION
from cpg.weighted.model import WeightedModel, checked_words
from cpg.weighted.words import Sentence

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.25, 400
_MOST_NODES = 250  # No sentence within the limit could account for a larger tree.


class _Row(NamedTuple):
    example: Example
    sentence: Sentence
    tree: Tree


def learn_weighted(
    examples: Sequence[Example],
    lexicon: Lexicon,
    seed: int,
    time_limit: float | None,
    progress: Callable[[str], None],
) -> WeightedModel:
    """Train on all the rows, and beside that on most of them, to set the threshold on the rest."""
    clock = Clock(math.inf if time_limit is None else time_limit)
    distinct = {example[:2]: example for example in reversed(examples)}
    given = sorted(distinct.values(), key=lambda example: example.line)
    rows, left_out = _read(given)
    _check_classes(lexicon, rows)

    size = min(int(_HELD_OUT_SHARE * len(rows)), _MOST_HELD_OUT)
    shuffled = Random(seed).sample(rows, len(rows))
    has_ended, shown = Event(), {0}

    def check_time(done: float) -> None:
        if has_ended.is_set() or clock.left <= 0:
            raise LearningError("The weighted model needs more time. Raise --time-limit.")

    def show_progress(done: float) -> None:
        check_time(done)
        if (percent := 10 * int(10 * done)) not in shown:
            shown.add(percent)
            progress(f"Training a weighted model on {len(rows):,} rows: {percent}%")

    def trainer_of(rows: Sequence[_Row]) -> Trainer:
        return Trainer([row.sentence for row in rows], [row.tree for row in rows], lexicon, seed)

    readings, is_right = [], []
    with _threads(has_ended) as pool:
        full = trainer_of(rows)
        members = [pool.submit(job) for job in full.jobs(FULL, show_progress)]
        if held := shuffled[:size]:
            rest = trainer_of(shuffled[size:])
            trial = rest.decoder([pool.submit(j).result() for j in rest.jobs(TRIAL, check_time)])
            for row, reading in zip(held, trial.read([row.sentence for row in held])):
                if reading:
                    readings.append(reading)
                    is_right.append(trial.write(reading.tree) == row.example.output)
        decoder = full.decoder([member.result() for member in members])
    confidence = calibrate(readings, is_right)
    answers = [right for each, right in zip(readings, is_right) if not confidence.refusal(each)]
    left_out += [rows[index].example for index in sorted(full.lost)]
    signature = {
        "version": VERSION,
        "learner": "weighted",
        "seed": seed,
        "examples": len(given),
        "subset": subset_digest(given),
        "held_out": {
            "right": sum(answers),
            "refused": size - len(answers),
            "wrong": len(answers) - sum(answers),
        },
        "threshold": confidence.threshold,
        "held_out_best_guess": sum(is_right),
    }
    if lexicon:
        signature["lexicon"] = digest(lexicon)
    if left_out:
        signature["left_out"] = [quote(example) for example in left_out]
    return WeightedModel(decoder, confidence, tuple(given), signature)


@contextmanager
def _threads(has_ended: Event) -> Iterator[Executor]:
    """Give each network one core. The event tells the jobs to stop after an error or Ctrl-C."""
    with one_torch_thread(), ThreadPoolExecutor(loky.cpu_count()) as pool:
        try:
            yield pool
        finally:
            has_ended.set()


def _read(examples: Sequence[Example]) -> tuple[list[_Row], list[Example]]:
    """Return the rows to learn from, and those whose sentences the model cannot read."""
    rows, left_out = [], []
    reason = "There are no examples to learn from."
    for example in examples:
        try:
            tree = read_tree(example.output)
        except NotATreeError as error:
            raise LearningError(
                "A weighted model needs outputs that are trees: function calls, s-expressions or "
                f"JSON. This one is not, as {error}:\n  {quote(example)}",
                (example.line,),
            ) from None
        sentence = checked_words(example.input)
        if sum(1 for _ in tree.nodes()) > _MOST_NODES:
            sentence = LimitError(f"An output may have at most {_MOST_NODES} symbols.")
        if isinstance(sentence, CPGError):
            left_out.append(example)
            reason = f"No row can be learned from. {sentence}"
        else:
            rows.append(_Row(example, sentence, tree))
    if not rows:
        raise LearningError(reason)
    return rows, left_out


def _check_classes(lexicon: Lexicon, rows: Sequence[_Row]) -> None:
    if not lexicon:
        return
    shapes = shapes_of([row.tree for row in rows])
    places = {node.place for shape in shapes for node in shape.nodes() if not node.children}
    if unknown := sorted(lexicon.keys() - places):
        raise LearningError(
            f"The lexicon has the class {unknown[0]}, but a class must be a function or a key "
            f"that holds values in the outputs: {', '.join(sorted(places))}."
        )
