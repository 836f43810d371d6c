"""Pinned files: downloaded once, and verified on every use."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit

from cpg.errors import DataError
from cpg.files import StrPath, open_binary, replacing

from ..execution.progress import progress

HOST = "https://raw.githubusercontent.com"
TIMEOUT = 30.0  # A server may be silent, or ask us to wait, for this many seconds.
RETRIES = 4


@dataclass(frozen=True)
class Remote:
    repo: str  # OWNER/REPO
    commit: str
    path: str
    checksum: str  # sha256:HEX or git-blob:HEX

    def __post_init__(self) -> None:
        # These come from task files, which may be a stranger's.
        if self.repo.count("/") != 1 or not _stays_inside(self.repo):
            raise DataError(f"The repository {self.repo!r} is not of the form OWNER/REPO.")
        for role, text in ("commit", self.commit), ("path", self.path):
            if not _stays_inside(text):
                raise DataError(f"The {role} {text!r} does not name a place inside {self.repo}.")
        if not re.fullmatch(r"sha256:[0-9a-fA-F]{64}|git-blob:[0-9a-fA-F]{40}", self.checksum):
            raise DataError(
                f"The checksum of {self.path} must be 'sha256:' and 64 hex digits, "
                f"or 'git-blob:' and 40, not {self.checksum!r}."
            )


def fetch(remote: Remote, raw: Path) -> Path:
    """Return raw/OWNER/REPO/PATH, downloading it first if it is not there."""
    final = raw / remote.repo / remote.path
    if os.path.exists(final):
        _verify(final, remote, f"{final} has changed", "Delete it to download it again.")
        return final
    with replacing(final) as temporary:
        origin = _copy(remote, temporary)
        advice = "Nothing was kept. Try again, or set CPG_MIRROR to a true copy."
        _verify(temporary, remote, f"{origin} is cut short or is another file", advice)
    return final


def sha256_of(path: StrPath) -> str:
    return _digest(path, "sha256")


@contextmanager
def unzip(archive: Path, member: str, password: str | None) -> Iterator[Path]:
    """Yield the member as a temporary file, so that protected data does not stay on disk."""
    with tempfile.TemporaryDirectory(prefix="cpg-") as folder:
        path = Path(folder) / PurePosixPath(member).name
        try:
            with (
                zipfile.ZipFile(archive) as zipped,
                zipped.open(member, pwd=password.encode() if password else None) as packed,
                path.open("wb") as unpacked,
            ):
                shutil.copyfileobj(packed, unpacked)
        except KeyError:
            raise DataError(f"{archive} has no member {member!r}.") from None
        except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, OSError) as problem:
            raise DataError(f"Cannot unzip {member} from {archive} to {path}: {problem}.") from None
        except RuntimeError:  # This is how zipfile reports a password.
            raise DataError(f"The password for {archive} is missing or wrong.") from None
        yield path


def _stays_inside(path: str) -> bool:
    return all(part.strip(". ") and not re.search(r"[\\:\0]", part) for part in path.split("/"))


def _digest(path: StrPath, kind: str) -> str:
    with open_binary(path) as file:
        if kind == "sha256":
            digest = hashlib.sha256()
        else:
            digest = hashlib.sha1(b"blob %d\0" % os.path.getsize(path))
        start = file.tell()
        hashlib.file_digest(file, lambda: digest)
        file.seek(start)  # Standard input shares its position with whatever reads it next.
        return digest.hexdigest()


def _verify(path: Path, remote: Remote, fault: str, advice: str) -> None:
    kind, _, expected = remote.checksum.lower().partition(":")
    if (found := _digest(path, kind)) != expected:
        raise DataError(f"{fault}: its {kind} checksum is {found}, not {expected}. {advice}")


def _copy(remote: Remote, to: Path) -> str:
    """Copy the file from the mirror or the host, and return where it came from."""
    mirror = os.environ.get("CPG_MIRROR", "")
    if mirror and not mirror.lower().startswith(("http://", "https://")):
        if mirror.lower().startswith("file:"):
            from urllib.request import url2pathname

            address = urlsplit(mirror)
            mirror = url2pathname(address.netloc.removeprefix("localhost") + address.path)
        origin = Path(mirror).expanduser() / remote.repo / remote.path
        if not origin.is_file():
            raise DataError(f"CPG_MIRROR has no file {origin}. Its layout is OWNER/REPO/PATH.")
        if not os.access(origin, os.R_OK):
            raise DataError(f"Cannot read {origin}, in CPG_MIRROR.")
        shutil.copyfile(origin, to)
        return str(origin)
    place = (remote.repo, remote.path) if mirror else (remote.repo, remote.commit, remote.path)
    url = f"{mirror.rstrip('/') or HOST}/{quote('/'.join(place))}"
    _download(url, to)
    return url


def _download(url: str, to: Path) -> None:
    import requests
    import urllib3

    # A busy server is asked again, after the wait that it names or else after a growing one.
    retry = urllib3.Retry(
        total=RETRIES,
        connect=0,
        read=0,
        other=0,
        status_forcelist=[429, 500, 502, 503, 504],
        backoff_factor=1,
        retry_after_max=int(TIMEOUT),
        raise_on_status=False,
    )
    try:
        with requests.Session() as session, to.open("wb") as file:
            for scheme in "http://", "https://":
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            response = session.get(url, stream=True, timeout=TIMEOUT)
            response.raise_for_status()
            with progress(f"Downloading {url.rpartition('/')[2]}", unit="bytes") as advance:
                for block in response.iter_content(1 << 16):
                    advance(file.write(block))
    except requests.RequestException as problem:
        if problem.response is not None:
            cause = f"the server answered {problem.response.status_code} {problem.response.reason}"
        elif isinstance(problem, requests.exceptions.SSLError):
            cause = (
                "the server's certificate is not trusted, or TLS failed. Behind a proxy, set "
                "REQUESTS_CA_BUNDLE to its certificate"
            )
        elif isinstance(problem, requests.ConnectionError | requests.Timeout):
            cause = "there is no network, or the server does not answer"
        elif isinstance(problem, requests.exceptions.ChunkedEncodingError):
            cause = "the transfer was cut short"
        else:
            cause = str(problem)
        raise DataError(
            f"Cannot download {url}: {cause}. Try again, or set CPG_MIRROR to a folder or URL "
            "that holds the file as OWNER/REPO/PATH."
        ) from None
