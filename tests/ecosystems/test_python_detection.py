"""Which runner a Python project gets, and what its set-up reads."""

import pytest

from outrider.base.config.settings import LoopSettings
from outrider.ecosystems.detecting import ways_for
from outrider.ecosystems.protocol import Project

CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
DJANGO = "from django.core import management"


def first_way(files, tmp_path):
    (ways,) = ways_for(LoopSettings(), Project(files, lambda path: files.get(path, ""), tmp_path))
    return ways[0]


@pytest.mark.parametrize(
    ("files", "runner"),
    [
        ({"tests/test_a.py": CASE}, "-m unittest discover -s tests"),
        ({"tests/a_test.py": CASE}, "-m pytest"),
        ({"tests/test_a.py": CASE, "tests/test_b.py": "class TestB:\n    def test_b(self): ...\n"}, "-m pytest"),
        ({"manage.py": DJANGO, "shop/tests.py": CASE}, "manage.py test --noinput"),
        (
            {"requirements.txt": "django", "site/manage.py": DJANGO, "site/shop/tests.py": CASE},
            "site/manage.py test --noinput site",
        ),
        ({"manage.py": "import flask", "test_a.py": "def test_a(): ..."}, "-m pytest"),
        (
            {"Makefile": "test:\r\n\t$(UV) run quicktest.py $(ARGS)\r\n", "quicktest.py": "", "tests/test_a.py": CASE},
            "quicktest.py",
        ),
    ],
)
def test_the_runner_is_one_that_runs_every_test(files, runner, tmp_path):
    assert first_way(files, tmp_path).test == f".venv/bin/python {runner}"


def test_a_plain_tox_environment_gets_what_no_factor_rules_out(tmp_path):
    tox = "[testenv]\ndeps =\n  old: six\n  !old: attrs\n  !old-new: click\n"
    words = first_way({"tox.ini": tox, "test_a.py": "def test_a(): ..."}, tmp_path).setup.split()
    assert {"six", "attrs", "click"}.intersection(words) == {"attrs"}


def test_an_included_requirements_file_steers_set_up(tmp_path):
    files = {
        "requirements.txt": "-r deps/base.txt",
        "deps/base.txt": "-c pins.txt\n-r ../requirements.txt",
        "test_a.py": CASE,
    }
    assert set(first_way(files, tmp_path).inputs) == {"requirements.txt", "deps/base.txt", "deps/pins.txt"}
