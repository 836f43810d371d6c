import hashlib
import shutil
import socket
import ssl
import subprocess
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import pytest

from cpg.errors import DataError
from cpg_data.io import download
from cpg_data.io.download import Remote, fetch, sha256_of, unzip

BODY = b"walk\tWALK\n" * 100
REMOTE = Remote(
    "owner/repo", "c0ffee", "data/a b.tsv", f"sha256:{hashlib.sha256(BODY).hexdigest()}"
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        is_busy = len(self.server.paths) <= self.server.busy
        self.send_response(429 if is_busy else self.server.status)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.delenv("CPG_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.status, server.body, server.busy = [], 200, BODY, 0
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_from_its_commit(server, tmp_path, capsys):
    path = fetch(REMOTE, tmp_path)
    assert path == fetch(REMOTE, tmp_path) == tmp_path / "owner/repo/data/a b.tsv"
    assert path.read_bytes() == BODY
    assert server.paths == ["/owner/repo/c0ffee/data/a%20b.tsv"]
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_progress_bar(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("cpg_data.execution.progress.DELAY_SECONDS", 0)
    fetch(REMOTE, tmp_path)
    assert "Downloading a%20b.tsv" in capsys.readouterr().err


def test_a_busy_server_is_asked_again(server, tmp_path, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time", clock := Mock())
    server.busy = 3
    assert fetch(REMOTE, tmp_path / "a").read_bytes() == BODY
    assert [call.args[0] for call in clock.sleep.call_args_list] == [2, 4]
    server.busy = 100
    with pytest.raises(DataError, match="429 Too Many Requests"):
        fetch(REMOTE, tmp_path / "b")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_named(tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    options = "-x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", *options.split(), "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.paths, server.status, server.body, server.busy = [], 200, BODY, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("CPG_MIRROR", f"https://127.0.0.1:{server.server_port}")
        with pytest.raises(DataError, match=r"certificate is not trusted.*REQUESTS_CA_BUNDLE"):
            fetch(REMOTE, tmp_path)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
        assert fetch(REMOTE, tmp_path).read_bytes() == BODY
        server.shutdown()


@pytest.mark.parametrize("prefix", ["file://", "file://localhost", "FILE:"])
def test_a_mirror_may_be_a_file_url(tmp_path, monkeypatch, prefix):
    copy = tmp_path / "my mirror" / REMOTE.repo / REMOTE.path
    copy.parent.mkdir(parents=True)
    copy.write_bytes(BODY)
    monkeypatch.setenv("CPG_MIRROR", f"{prefix}{tmp_path}/my%20mirror")
    assert fetch(REMOTE, tmp_path / "raw").read_bytes() == BODY


def test_a_mirror_url_has_no_commit(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CPG_MIRROR", f"{download.HOST}/mirror/")
    fetch(REMOTE, tmp_path)
    assert server.paths == ["/mirror/owner/repo/data/a%20b.tsv"]


def test_a_mirror_folder_and_a_git_blob_id(tmp_path, monkeypatch):
    monkeypatch.setenv("CPG_MIRROR", str(tmp_path))
    remote = Remote("o/r", "c", "f.txt", "git-blob:ce013625030ba8dba906f756967f9e9ca394464a")
    with pytest.raises(DataError, match="CPG_MIRROR has no file"):
        fetch(remote, tmp_path / "raw")
    (tmp_path / "o/r").mkdir(parents=True)
    (tmp_path / "o/r/f.txt").write_bytes(b"hallo\n")
    with pytest.raises(DataError, match="git-blob checksum"):
        fetch(remote, tmp_path / "raw")
    (tmp_path / "o/r/f.txt").write_bytes(b"hello\n")
    assert fetch(remote, tmp_path / "raw").read_bytes() == b"hello\n"


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(404, BODY, "404 Not Found"), (200, BODY[:50], "cut short"), (200, BODY.upper(), "checksum")],
    ids=["missing", "cut", "wrong bytes"],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, status, body, message):
    server.status, server.body = status, body
    with pytest.raises(DataError, match=rf"a%20b\.tsv.*{message}"):
        fetch(REMOTE, tmp_path)
    assert files_in(tmp_path) == []
    server.status, server.body = 200, BODY
    assert fetch(REMOTE, tmp_path).read_bytes() == BODY


@pytest.mark.parametrize("listening", [False, True], ids=["closed port", "silent server"])
def test_no_network_names_the_mirror(tmp_path, monkeypatch, listening):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{port.getsockname()[1]}")
        monkeypatch.setattr(download, "TIMEOUT", 0.1)
        with pytest.raises(DataError, match=r"no network.*CPG_MIRROR"):
            fetch(REMOTE, tmp_path)
    assert files_in(tmp_path) == []


def test_a_changed_file_is_an_error_on_every_use(server, tmp_path):
    fetch(REMOTE, tmp_path).write_bytes(b"W" + BODY[1:])
    for _ in range(2):
        with pytest.raises(DataError, match=r"a b\.tsv has changed.*checksum.*Delete it"):
            fetch(REMOTE, tmp_path)
    assert len(server.paths) == 1


@pytest.mark.parametrize(
    "change",
    [
        {"repo": "../repo"},
        {"repo": "/repo"},
        {"repo": "repo"},
        {"path": "a/../../../../b"},
        {"path": "/b"},
        {"path": "..\\b"},
        {"path": "C:b"},
        {"path": ""},
        {"commit": "../other"},
        {"checksum": "md5:00"},
    ],
    ids=str,
)
def test_a_malformed_remote_is_refused(change):
    with pytest.raises(DataError):
        replace(REMOTE, **change)


def test_sha256_of(tmp_path):
    (tmp_path / "f").write_bytes(BODY)
    assert f"sha256:{sha256_of(tmp_path / 'f')}" == REMOTE.checksum
    with pytest.raises(DataError, match="Cannot read"):
        sha256_of(tmp_path / "missing")


def test_unzip_gives_a_temporary_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("sets/gen.tsv", BODY)
    with unzip(tmp_path / "a.zip", "sets/gen.tsv", None) as path:
        assert (path.suffix, path.read_bytes()) == (".tsv", BODY)
    assert not path.exists()
    with pytest.raises(DataError, match="no member"), unzip(tmp_path / "a.zip", "gen.tsv", None):
        pass


# The file a.tsv, holding "walk\tWALK\n", with the password "open". zipfile cannot write these.
LOCKED = bytes.fromhex(
    "504b03040a0009000000486a225ea4b8beb6160000000a00000005000000612e747376f0aac08ffd23620f8cd8c6"
    "40b73ddcf3eaf2632deb4f504b0708a4b8beb6160000000a000000504b01021e030a0009000000486a225ea4b8be"
    "b6160000000a000000050000000000000001000000a48100000000612e747376504b050600000000010001003300"
    "0000490000000000"
)


def test_unzip_with_a_password(tmp_path):
    archive = tmp_path / "a.zip"
    archive.write_bytes(LOCKED)
    with unzip(archive, "a.tsv", "open") as path:
        assert path.read_text() == "walk\tWALK\n"
    for password in None, "shut":
        with pytest.raises(DataError, match="password"), unzip(archive, "a.tsv", password):
            pass
    archive.write_bytes(LOCKED[:40])
    with pytest.raises(DataError, match="not a zip"), unzip(archive, "a.tsv", "open"):
        pass
