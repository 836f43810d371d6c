"""Open a model file of either kind."""

from cpg.files import StrPath
from cpg.model import store
from cpg.model.interface import AnyModel
from cpg.model.model import Model


def load(path: StrPath) -> AnyModel:
    """Open a model that `save`, `cpg train` or `cpg induce` wrote."""
    document = store.read_document(path)
    with store.blaming(path):
        if document.get("kind") != store.WEIGHTED:
            return store.model_of(document, Model)
        # These need numpy, which an exact model should not wait for.
        from cpg.weighted.model import WeightedModel
        from cpg.weighted.store import parts_of

        return WeightedModel(*parts_of(document))
