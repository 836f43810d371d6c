"""Whether unfinished programs can still give an output, wherever in it they write.

The copy search reads each output from the left, so alone it would find a mistake only when it got
there. Here the parts that are known are matched against all of it, with gaps for the rest.
"""

from typing import Any

Tree = tuple[int, tuple[Any, ...]]  # A module's number, and its children.
# What a module is known to write: text, children by number, and gaps. Then the children that it
# will write somewhere, but has not placed yet.
Sketch = tuple[list[str | int], list[int]]

GAP = "\0"


def can_give(root: Tree, sketches: list[Sketch], target: str) -> bool:
    """Each character of the target and of the sketches stands for one token."""
    unplaced, room = [root], len(target)
    effort = 10 * len(target) + 200  # Repeats of repeats that write nothing could take any time.
    for top in unplaced:
        written: list[str] = []
        stack: list[Any] = [top]
        while stack:
            item = stack.pop()
            if type(item) is str:
                written.append(item)
                continue
            if (effort := effort - 1) < 0:
                return True
            steps, later = sketches[item[0]]
            children = item[1]
            stack += [children[step] if type(step) is int else step for step in steps[::-1]]
            if later:
                unplaced += [children[child] for child in later]
        text = "".join(written)
        room -= len(text) - text.count(GAP)
        if room < 0 or not _matches((text if top is root else GAP + text + GAP).split(GAP), target):
            return False
    return True


def _matches(parts: list[str], target: str) -> bool:
    if len(parts) == 1:
        return parts[0] == target
    at = len(parts[0])
    for part in filter(None, parts[1:-1]):
        at = target.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return target.startswith(parts[0]) and target.endswith(parts[-1], at)
