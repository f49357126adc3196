"""`index --meaning`. The model is a real ONNX file, in which each group of synonyms has an axis of its own."""

import hashlib
import json
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from loopback import Server
from outrider.api import find
from outrider.base.git import locate
from outrider.base.locks import FolderLock
from outrider.index.meaning import model_folder, vectors_folder
from outrider.index.meaning.model import is_fetched
from scripted import eventually, running_with
from support import paths

REAL_MODEL = os.environ.get("OUTRIDER_TEST_EMBEDDER")
SYNONYMS = ["money refund reimburse", "picture thumbnail image", "letter mail inbox", "sleep pause idle"]
APP = {
    "app/orders.py": "def ship(order):\n    return order.parcel\n\n\n" + "x = 1\n" * 70 + "def undo(order):\n"
    '    """Refund, and reimburse the fee."""\n    return order.refund\n',
    "app/media.py": "def shrink(image):\n    return image.thumbnail(width, height)\n",
    "app/post.py": "def drop(mail):\n    return mail.inbox(address, subject)\n",
    "app/people.py": "def greet(customer):\n    return customer.name(first, last)\n",
    "app/stock.py": "def count(shelf):\n    return shelf.boxes(row, column)\n",
}
MONEY = "How does a customer get their money back when they are not happy with it?"
SLEEP = "What makes the whole thing go to sleep for a while when nobody is there?"


@pytest.fixture
def model(tmp_path):
    folder, groups = tmp_path / "model", [group.split() for group in SYNONYMS]
    words = ["[UNK]", *(word for group in groups for word in group)]
    table = np.array([[0] * len(groups) + [0.01], *([word in group for group in groups] + [0] for word in words[1:])])
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["by_token"])],
        "synonyms",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, None])],
        [helper.make_tensor_value_info("by_token", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    vocabulary = {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": vocabulary}
    folder.mkdir()
    (folder / "model.onnx").write_bytes(network.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def app(repo, model):
    assert repo.write(APP).commit().json("index", "--meaning", str(model))["files_with_vectors"] == len(APP)
    yield repo
    eventually(lambda: not running_with(str(repo.root)))


def test_it_finds_the_lines_that_words_miss_and_can_be_turned_off(app, sealed):
    first = find(MONEY, app.root).files[0]
    assert (first.path, first.ranges[-1]) == ("app/orders.py", (75, 77))
    assert paths(find("picture", app.root)) == ["app/media.py"]
    assert app.git("status", "--porcelain", "--ignored") == ""
    assert not list((sealed / "home").rglob("*onnxruntime*")), "its telemetry was on"
    app.run("index", "--no-meaning")
    assert "app/orders.py" not in paths(find(MONEY, app.root))


def test_a_query_never_waits_and_vectors_catch_up_in_the_background(app):
    app.write(
        {
            "app/rest.py": "def nap(worker):\n    worker.pause(idle, seconds)\n",
            "app/orders.py": APP["app/orders.py"] + "y = 2\n",
        }
    )
    with FolderLock(vectors_folder(locate(app.root))) as lock:
        lock.take(alone=True)
        assert paths(find(MONEY, app.root))[0] == "app/orders.py"
        assert "app/rest.py" not in paths(find(SLEEP, app.root))
    eventually(lambda: paths(find(SLEEP, app.root))[:1] == ["app/rest.py"])


def test_vectors_are_made_once_for_a_content_and_a_damaged_store_is_made_again(app):
    (store,) = vectors_folder(locate(app.root)).glob("*.db")
    app.run("index", "--rebuild", "--meaning")
    with sqlite3.connect(store) as db:
        assert db.execute("SELECT max(rowid) FROM files").fetchone() == (len(APP),)
    db.close()
    store.write_bytes(b"damaged" * 1000)
    assert "app/orders.py" not in paths(find(MONEY, app.root))
    eventually(lambda: paths(find(MONEY, app.root))[:1] == ["app/orders.py"])


def test_a_commits_subject_leads_to_its_file(repo, model):
    twins = {f"app/{name}.py": "def send(customer, address):\n    return customer.address\n" for name in "ab"}
    repo.write(twins).commit().write({"app/b.py": twins["app/b.py"] + "\n"}).commit("Reimburse the fee too")
    repo.write({"app/a.py": twins["app/a.py"] + "\n"}).commit("Mind the inbox size")
    repo.run("index", "--meaning", str(model))
    asked = "Which address of the customer does the money go to, and who can send it?"
    assert paths(find(asked, repo.root))[0] == "app/b.py"


def test_a_name_or_a_strong_match_loads_no_model(app):
    script = "import sys; from outrider.api import find; find('shrink'); find('image thumbnail'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=app.root, capture_output=True, text=True).stdout.split()
    assert ("outrider.find.answer" in loaded, "numpy" in loaded) == (True, False)


def test_a_bad_model_is_refused_and_the_good_one_stays(app, model, tmp_path):
    (model / "model.onnx").write_text("no model")
    for given, cause in [(model, "can't be run"), (tmp_path, "has no model.onnx"), ("/no/such", "neither a folder")]:
        done = app.run("index", "--meaning", str(given))
        assert (done.returncode, cause in done.stderr) == (2, True)
    assert paths(find(MONEY, app.root))[0] == "app/orders.py"


class Hub(Server):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.headers = folder, []

    def respond(self, method, path, headers, body):
        self.headers.append(headers)
        if path.startswith("/no/"):
            return 404, {"X-Error-Code": "RepoNotFound"}, ""
        data = (self.folder / ("model.onnx" if path.endswith(".onnx") else "tokenizer.json")).read_bytes()
        said = {"ETag": f'"{hashlib.sha1(data).hexdigest()}"', "X-Repo-Commit": "1" * 40, "Content-Length": len(data)}
        return 200, said, b"" if method == "HEAD" else data


def test_a_hub_is_asked_once_with_no_login_and_must_give_the_expected_model(repo, model, monkeypatch):
    hub = Hub(model)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")
    repo.write(APP)
    assert "is not the one expected" in repo.run("index", "--meaning").stderr
    assert "can't be fetched" in repo.run("index", "--meaning", "no/model").stderr
    assert repo.run("index", "--meaning", "tram/synonyms").returncode == 0
    assert not any("Authorization" in headers for headers in hub.headers)
    hub.close()
    assert repo.run("index", "--meaning").returncode == 0
    (model_folder() / "sha256").unlink()
    assert not is_fetched()


@pytest.mark.system
@pytest.mark.skipif(not REAL_MODEL, reason="needs OUTRIDER_TEST_EMBEDDER, a folder that has the default model")
def test_the_real_model_knows_what_plain_words_mean(repo):
    assert repo.write(APP).run("index", "--meaning", REAL_MODEL).returncode == 0
    assert paths(find(MONEY, repo.root))[0] == "app/orders.py"
    assert (
        paths(find("Where is a photo made smaller so that the page loads more quickly?", repo.root))[0]
        == "app/media.py"
    )
    assert find("kubernetes", repo.root).match == "none"
