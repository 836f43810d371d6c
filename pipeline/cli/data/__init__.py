"""The `cpg-data` command line."""

from ..shared.terminal import new_app, run_app
from .build import build
from .export import export
from .fewshot import fewshot
from .init import init
from .lexicon import lexicon
from .sample import sample
from .split import split
from .stats import stats
from .tasks import tasks

app = new_app(
    "Download and parse benchmarks, and select the few examples that teach them.\n\n"
    "Example: cpg-data build cogs"
)
for command in build, fewshot, split, stats, sample, export, lexicon, init, tasks:
    app.command()(command)


def main() -> None:
    run_app(app)
