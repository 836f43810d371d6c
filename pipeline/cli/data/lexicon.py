"""The `cpg-data lexicon` command."""

from pathlib import Path
from typing import Annotated

from cpg.files import write_text

from ..shared.opening import claim_output, open_task
from ..shared.options import AsJson, TaskName, option
from ..shared.output import note, print_json


def lexicon(
    task: TaskName = None,
    out: Annotated[Path | None, option("FILE", "Write it here, and not on the screen.")] = None,
    as_json: AsJson = False,
) -> None:
    """Derive word classes and lemmas from the training split.

    Example: cpg-data lexicon cogs --out lexicon.tsv
    """
    from cpg.grammar.lexicon import format_lexicon

    from ...tasks.lexicon import derive_lexicon

    opened, space = open_task(task)
    claim_output(out, set(space.inputs(opened)) - {opened.lexicon_file})
    derived = derive_lexicon(opened, space.training_rows(opened))
    if out:
        write_text(out, format_lexicon(derived))
        note(f"Wrote {sum(map(len, derived.values())):,} entries to {out}")
    if as_json:
        print_json(derived)
    elif not out:
        print(format_lexicon(derived), end="")
