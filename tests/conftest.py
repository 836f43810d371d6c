import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
_CACHED = {"PYTHONDONTWRITEBYTECODE": ""}  # Hundreds of commands would each compile the source.

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def mirror():
    """The benchmarks' files, laid out as OWNER/REPO/PATH. Tests never download them."""
    for folder in os.environ.get("CPG_MIRROR"), SHARED:
        if folder and Path(folder).is_dir():
            return Path(folder).resolve()
    reason = "needs the benchmark data: set CPG_MIRROR to a folder that holds it, such as raw/"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


@pytest.fixture(scope="session")
def space(mirror, tmp_path_factory):
    """One workspace for the tests that only read the built-in tasks, so each is built once."""
    from cpg_data.execution.workers import Workers
    from cpg_data.workspace.workspace import Workspace

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPG_MIRROR", str(mirror))
        yield Workspace(tmp_path_factory.mktemp("space"), Workers(jobs=1))


@pytest.fixture
def cluster():
    """A real Dask scheduler and two worker processes, on loopback."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:  # fmt: skip
        yield cluster


@pytest.fixture
def sh(tmp_path):
    """Run a shell command in an empty folder, as a user would, and check its exit status."""

    def run(command, status=0, stdin="", **env):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            # The mirror is a missing folder unless a test names one, so nothing is downloaded.
            env=os.environ | {"PATH": path, "CPG_MIRROR": "none"} | _CACHED | env,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
