"""Progress on standard error, and only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY_SECONDS = 0.5


@contextmanager
def progress(
    what: str, total: int | None = None, unit: str = "rows", shown: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yield a function that counts work done. Short work shows nothing."""
    if not (shown and sys.stderr.isatty()):
        yield lambda _: None
        return
    from tqdm import tqdm  # type: ignore[import-untyped]

    with tqdm(desc=what, total=total, unit=f" {unit}", leave=False, delay=DELAY_SECONDS) as bar:
        yield bar.update
