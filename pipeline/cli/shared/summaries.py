"""What several commands say of a subset that was selected, or a model that was learned."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...report.cells import plural
from .output import print_list

if TYPE_CHECKING:
    from cpg.model.interface import AnyModel

    from ...selection.subset import Subset


ROWS_SHOWN = 10


def subset_summary(subset: "Subset") -> str:
    text = f"Selected {plural(len(subset), 'example')} by {subset.strategy}"
    if subset.strategy == "no-grammar":
        text += ", which read their labels and no grammar"
    if subset.lower_bound:
        text += f" (lower bound: {subset.lower_bound})"
    if subset.strategy == "min-cover" and not subset.cover_is_smallest:
        text += ". The search reached its limit, so this cover is not proved smallest."
    return text


def weighted_record(model: "AnyModel") -> dict[str, Any]:
    signature = model.signature
    left_out = signature.get("left_out", [])
    return {"signature": signature, "held_out": signature["held_out"], "left_out": left_out}


def show_weighted(model: "AnyModel", path: Path) -> None:
    record = weighted_record(model)
    print(f"Learned a weighted model from {plural(len(model.examples), 'distinct row')}.")
    show_held_out(**record["held_out"])
    if sum(record["held_out"].values()):
        print(f"With --best-guess, {model.signature['held_out_best_guess']:,} were right.")
    print(f"It refuses a translation whose probability is below {model.signature['threshold']}.")
    if left_out := record["left_out"]:
        print(f"It could not learn from {plural(len(left_out), 'row')}:")
        print_list(left_out, ROWS_SHOWN)
    print(f"Saved the model in {path}")


def show_held_out(right: int, refused: int, wrong: int) -> None:
    if total := right + refused + wrong:
        counts = f"{right:,} right, {refused:,} refused, {wrong:,} wrong"
        print(f"\nOn {plural(total, 'held-out row')}, before learning from them: {counts}.")
    else:
        print("\nThere are too few rows to hold any out.")
