"""The `cpg` command line."""

from .ask import ask
from .check import check
from .deduce import deduce
from .evaluate import evaluate
from .explain import explain
from .induce import induce
from .predict import predict
from .run import run
from .score import compare, score
from .shared.terminal import new_app, run_app
from .show import show
from .sweep import sweep
from .train import train

app = new_app(
    "Learn exact translators from a grammar and a handful of examples.\n\nExample: cpg run"
)
app.command()(run)
app.command()(train)
app.command()(induce)
app.command()(predict)
app.command("eval")(evaluate)
app.command()(score)
app.command()(compare)
app.command()(explain)
app.command()(show)
app.command()(check)
app.command()(ask)
app.command()(sweep)
app.command()(deduce)


def main() -> None:
    run_app(app)
