"""The `cpg deduce` command."""

import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cpg.files import write_text

from .shared.opening import claim_output
from .shared.options import (
    AsJson,
)
from .shared.output import for_json, note

if TYPE_CHECKING:
    from cpg.deduction import Item, Proof


def deduce(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A rule file, or the name of a shipped program.")
    ],
    query: Annotated[
        str | None,
        typer.Option(
            metavar="TERM",
            help="The items to print, such as 'far(X)'. "
            "By default the program's own queries, or goal, or all that rules define.",
        ),
    ] = None,
    facts: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="Tab-separated rows of a name (unless NAME is given), arguments and perhaps "
            "a weight. May be repeated. Replaces a shipped program's example.",
        ),
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header",
            help="Whether files of facts start with a header. By default, if they look so.",
            show_default=False,
        ),
    ] = None,
    semiring: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Override the operators: boolean, cost, viterbi, log-viterbi, counting, inside, "
            "log-sum, derivation, forest, or a number of derivations such as 3-best.",
        ),
    ] = None,
    proof: Annotated[bool, typer.Option("--proof", help="Print the best proof as a tree.")] = False,
    top: Annotated[
        int | None, typer.Option(metavar="K", min=1, help="Print the K best proofs.")
    ] = None,
    dot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the hypergraph for Graphviz.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Solve a weighted logic program. It prints TERM = VALUE lines.

    Shipped programs: reachability, shortest-path, edit-distance, edit-alignment,
    edit-symbol-costs, edit-transposition, cky, cky-viterbi and cky-log.

    Example: cpg deduce shortest-path --query 'reachable(X)' --proof
    """
    from cpg.deduction import Program
    from cpg.deduction.hypergraph import collector_paused
    from cpg.deduction.rules.language.terms import ATOM, show

    claim_output(dot, [file, *(facts or []), *(each.partition("=")[2] for each in facts or [])])
    with collector_paused():
        is_path = Path(file).suffix or (Path(file).exists() and not Path(file).is_dir())
        program = Program.load(file) if is_path else Program.shipped(file, example=not facts)
        for source in facts or []:
            name, _, path = source.partition("=")
            if path and ATOM.fullmatch(name):
                program.add_tsv(path, name, header)
            else:
                program.add_tsv(source, None, header)
        for row in program.headers():
            note(f"Warning: {row} is left out as a header. If it is a fact, use --no-header.")
        if undefined := program.undefined():
            note(f"Warning: no fact or rule defines {', '.join(undefined)}.")
        if cells := program.lookalikes():
            note(
                "Warning: these cells are text, and differ from the numbers of the same value: "
                f"{', '.join(cells[:5])}. To match a number, write 7 and not 007 or 7.0."
            )
        solution = program.solve(semiring)
        if dot:  # First, since the drawing helps to find a cycle that has no value.
            write_text(dot, solution.dot(query))
        answers = solution.query(query)
        if not answers:
            note(f"Nothing matches {query or 'the rules or queries'}.")
        proofs = dict(zip(answers, solution.proofs_of(answers, top or 1))) if proof or top else {}
        gc.freeze()  # The process ends soon, and searching all this for garbage would take long.
        if as_json:
            sys.set_int_max_str_digits(0)  # Counts of proofs can be very long.
            records = [_record(item, value, proofs.get(item)) for item, value in answers.items()]
            used = solution.semiring_of(next(iter(answers))) if answers else solution.semiring
            print(json.dumps({"semiring": used.name, "answers": records}))
            return
        lines = []
        for item, value in answers.items():
            lines.append(f"{item} = {show(value) if value != () else 'none'}\n")
            if proofs and proofs[item]:
                for rank, tree in enumerate(proofs[item], 1):
                    lines.append(f"\nProof {rank}:\n{tree}\n" if top else f"\nProof:\n{tree}\n")
                if len(answers) > 1:
                    lines.append("\n")
        print("".join(lines), end="")


def _record(item: "Item", value: object, proofs: "list[Proof] | None") -> dict[str, object]:
    record = {"term": str(item), "name": item.name, "args": item.args, "value": for_json(value)}
    if proofs is not None:
        # Flat, because JSON readers give up on deep nesting.
        record["proofs"] = [
            [{"depth": d, "term": str(s.item), "value": for_json(s.value)} for d, s in proof.walk()]
            for proof in proofs
        ]
    return record
