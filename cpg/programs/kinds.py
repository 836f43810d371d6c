"""Every kind of program, by the name that task and model files use."""

from cpg.programs.copy.kind import Copy
from cpg.programs.semantics import AnySemantics
from cpg.programs.substitution.kind import Substitution

KINDS: dict[str, type[AnySemantics]] = {kind.name: kind for kind in (Copy, Substitution)}
