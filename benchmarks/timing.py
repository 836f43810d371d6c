"""What the benchmarks share: where data is, timing, and putting a table in a doc page."""

import math
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import loky
import psutil

DOCS = Path(__file__).parent.parent / "docs"
JOBS = Path(__file__).resolve().parent / "jobs"
MIRROR = Path(os.environ.get("CPG_MIRROR", "raw")).resolve()


def timed(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def process(command, folder, name=None, most_seconds=None, most_megabytes=None, repeat=1):
    """The best of `repeat` runs of a shell command. Memory is that of all its processes."""
    seconds, megabytes, output = min(_run(command, folder) for _ in range(repeat))
    limits = [(seconds, most_seconds, "s"), (megabytes, most_megabytes, "MB")]
    return {
        "name": name or f"`{command}`",
        "seconds": seconds,
        "megabytes": megabytes,
        "output": output,
        "target": " and ".join(f"{most:,g} {unit}" for _, most, unit in limits if most),
        "met": all(value <= most for value, most, _ in limits if most),
    }


def _run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": errors}
        child = psutil.Popen(
            command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, **streams
        )
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [child, *child.children(True)]))
            with suppress(psutil.TimeoutExpired):
                child.wait(min(0.25, 0.01 + (time.perf_counter() - start) / 20))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if child.wait():
            raise RuntimeError(f"{command}\n{errors.read(2000)}")
        return seconds, peak / 1e6, output.read()


@contextmanager
def temporary_folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def at_two_sizes(measure, small, large, unit):
    """Put side by side the rows that `measure(folder, size)` gives for each size."""
    runs = []
    for size in small, large:
        with temporary_folder() as folder:
            runs.append([row | {"size": f"{size:,} {unit}"} for row in measure(folder, size)])
    return [{"name": one["name"], "small": one, "large": other} for one, other in zip(*runs)]


def hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = " ".join(model[1].split()) if model else platform.machine()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{loky.cpu_count()} cores ({name}), {system}"


def percent(value):
    """Rounded down, so that 100 means every row."""
    return f"{math.floor(100 * value) / 100:g}"


def duration(seconds):
    return f"{seconds:,.1f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(str(c).replace("|", "\\|") for c in line) + " |\n" for line in lines
    )


def publish(page, section, text):
    """Replace what stands between a page's two markers for the section."""
    path, marker = DOCS / page, f"<!-- {section} -->\n"
    before, _, after = path.read_text().split(marker)
    path.write_text(f"{before}{marker}{text}{marker}{after}")
