import io
import json
import random
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from dmgnn.datasets.download import ATTEMPTS, download, download_and_link
from dmgnn.errors import DmgnnError
from tests.server import serving


def archive_bytes(seed):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        member = zipfile.ZipInfo("folder/data.json")  # whose date is fixed, unlike a name's
        archive.writestr(member, random.Random(seed).randbytes(2_000_000))
    return buffer.getvalue()


BODY = archive_bytes(0)


@pytest.fixture
def server():
    with serving({"a.zip": BODY}) as running:
        yield running


@pytest.fixture
def fetch(server, tmp_path):
    def run(name="a.zip", checksum=None, members=("data.json",)):
        paths = (tmp_path / "a.zip", tmp_path / "a.json")
        download(f"{server.url}/{name}", checksum, list(members), *paths, first_pause=0)
        return paths[0].read_bytes()

    return run


def test_the_hash_seen_is_recorded(fetch, tmp_path):
    assert fetch() == BODY
    assert json.loads((tmp_path / "a.json").read_text())["sha256"] == sha256(BODY).hexdigest()
    assert not (tmp_path / "a.zip.part").exists()


def test_every_cut_resumes_further_on(server, fetch):
    server.always = "cut"
    assert fetch(checksum=sha256(BODY).hexdigest()) == BODY
    assert len(server.starts) > ATTEMPTS
    assert server.starts == sorted(set(server.starts))


def test_a_server_that_ignores_ranges(server, fetch):
    server.script = ["cut", "no-ranges"]
    assert fetch() == BODY
    assert len(server.starts) == 2


@pytest.mark.parametrize("fault", ["page", "503"])
def test_an_error_page_costs_no_progress(server, fetch, fault):
    server.script = ["cut", fault]
    assert fetch() == BODY
    assert server.starts[1] == server.starts[2] > 0


@pytest.mark.parametrize(
    ("always", "cause"),
    [("page", "not a zip archive"), ("503", "503"), ("cut no-ranges", "could not download")],
)
def test_a_lasting_fault_ends_with_its_cause(server, fetch, tmp_path, always, cause):
    server.always = always
    with pytest.raises(DmgnnError, match=cause):
        fetch()
    assert len(server.starts) == ATTEMPTS
    assert not (tmp_path / "a.zip").exists()


def test_a_missing_file_is_not_retried(server, fetch):
    with pytest.raises(DmgnnError, match="404"):
        fetch("other.zip")
    assert len(server.starts) == 1


def test_damage_in_transit_is_fetched_again(server, fetch):
    server.script = ["corrupt"]
    assert fetch() == BODY


@pytest.mark.parametrize(
    ("always", "options", "cause"),
    [
        ("corrupt", {}, "CRC"),
        ("", {"checksum": "0" * 64}, "SHA-256"),
        ("", {"members": ["absent.json"]}, "absent.json"),
    ],
)
def test_a_wrong_archive_is_refused(server, fetch, tmp_path, always, options, cause):
    server.always = always
    with pytest.raises(DmgnnError, match=cause):
        fetch(**options)
    assert not (tmp_path / "a.zip").exists()


def test_a_file_that_changed_is_not_spliced(server, fetch):
    server.script, server.always = ["cut"], "503"
    with pytest.raises(DmgnnError):
        fetch()
    server.always, server.starts, server.files["a.zip"] = "", [], archive_bytes(1)
    assert fetch() == archive_bytes(1)
    assert len(server.starts) == 1


def test_a_whole_partial_file_is_kept(server, fetch, tmp_path):
    (tmp_path / "a.zip.part").write_bytes(BODY)
    assert fetch() == BODY
    assert server.starts == [len(BODY)]


def test_resumes_after_a_kill(server, fetch, tmp_path):
    server.script = ["stall"]
    program = (
        "import sys; from pathlib import Path; from dmgnn.datasets.download import download;"
        "download(sys.argv[1], None, [], Path('a.zip'), Path('a.json'))"
    )
    partial, deadline = tmp_path / "a.zip.part", time.monotonic() + 50
    command = [sys.executable, "-c", program, f"{server.url}/a.zip"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not (partial.exists() and partial.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.02)
        process.kill()
    kept = partial.stat().st_size
    assert fetch() == BODY
    assert kept > 0
    assert server.starts == [0, kept]


def test_a_text_file_is_not_confused_with_a_page(server, fetch, tmp_path):
    server.files["a.txt"], server.script = b"dog,dogs\n" * 50, ["page", "cut"]
    assert fetch("a.txt", members=()) == server.files["a.txt"]
    (tmp_path / "a.zip").unlink()
    with pytest.raises(DmgnnError, match="its SHA-256 is"):
        fetch("a.txt", "0" * 64, members=())


def test_checkouts_that_share_a_folder_fetch_once(server, tmp_path):
    kept, links = tmp_path / "shared/a.zip", [tmp_path / f"{n}/a.zip" for n in range(4)]
    arguments = {"url": f"{server.url}/a.zip", "sha256": None, "members": ["data.json"]}
    with ThreadPoolExecutor(len(links)) as pool:
        list(pool.map(lambda link: download_and_link(str(kept), link, **arguments), links))
    assert server.starts == [0]
    assert [link.read_bytes() for link in links] == [BODY] * len(links)
