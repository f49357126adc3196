"""The probes on Python projects, with the real uv and pytest, and no package index."""

import subprocess
import zipfile

import pytest

from ecosystems.probing import by_hand, faults_of, ground_of, use_python
from outrider.discover.inquiry import Skipped
from outrider.workbench.suite import Suite

PROJECT = '[project]\nname = "calc"\nversion = "1"\n'
BACKEND = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n[tool.uv.build-backend]\n'
FROM_WHEELS = '[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n'


@pytest.fixture(autouse=True)
def python(bubblewrap, sealed, monkeypatch):
    use_python(sealed, monkeypatch)


def write_wheel(folder, name, version, code):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        facts = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", code)
        wheel.writestr(f"{facts}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{facts}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{facts}/RECORD", "".join(f"{path},,\n" for path in [*wheel.namelist(), f"{facts}/RECORD"]))


def test_a_clean_install_shows_what_the_package_lacks_and_not_what_is_optional(repo, monkeypatch):
    write_wheel(repo.root / "wheels", "colours", "1", "")
    monkeypatch.setenv("UV_FIND_LINKS", str(repo.root / "wheels"))
    commands = "".join(f'{name} = "calc.{name}:main"\n' for name in ("undeclared", "optional", "strict", "windows"))
    extra = 'colour = ["colours"]\n'
    files = {
        "pyproject.toml": f"{PROJECT}[project.scripts]\n{commands}[project.optional-dependencies]\n{extra}"
        f'{BACKEND}wheel-exclude = ["rules", "*.csv"]\n',
        "src/calc/__init__.py": "",
        "src/calc/rules/__init__.py": "",
        "src/calc/plus.py": "import os\nimport calc.rules\n",
        "src/calc/rates.csv": "",
        "src/calc/rates.py": "open(__file__.replace('rates.py', 'rates.csv'))\n",
        "src/calc/plotting.py": "import some_plotter\n",
        "src/calc/generated.py": "import calc._made_for_a_release\n",
        "src/calc/undeclared.py": "import forgotten\n",
        "src/calc/optional.py": "import colours\nmain = print\n",
        "src/calc/strict.py": "def main():\n    raise ValueError('no such option')\n",
        "src/calc/windows.py": "import winreg\n",
    }
    faults = faults_of("clean-install", repo, files)
    assert {(fault.place.path, fault.place.start): fault.key for fault in faults} == {
        ("src/calc/undeclared.py", 1): "pyproject.toml: No module named 'forgotten'",
        ("src/calc/plus.py", 2): "pyproject.toml: No module named 'calc.rules'",
        ("src/calc/rates.py", 1): "pyproject.toml: calc/rates.csv is not installed",
    }
    assert "No module named 'forgotten'" in by_hand(faults[0], repo)


@pytest.mark.parametrize(
    ("dependencies", "code", "reason"),
    [('["not-to-be-had"]', "", "could not be installed"), ("[]", "import winreg", "perhaps only on this machine")],
)
def test_what_may_be_the_machines_fault_is_only_said(repo, dependencies, code, reason):
    files = {"pyproject.toml": f"{PROJECT}dependencies = {dependencies}\n{BACKEND}", "src/calc/__init__.py": code}
    with pytest.raises(Skipped, match=reason):
        faults_of("clean-install", repo, files)


def test_a_wheel_that_cannot_be_built_from_the_sdist(repo):
    backend = """
        import os, subprocess

        def build_sdist(folder, config_settings=None):
            transform = "--transform=s,^,calc-1/,"
            subprocess.run(["tar", "czf", f"{folder}/calc-1.tar.gz", transform, "pyproject.toml", "backend.py"])
            return "calc-1.tar.gz"

        def build_wheel(folder, config_settings=None, metadata_directory=None):
            with open(f"{folder}/calc-1-py3-none-any.whl", "wb") as wheel:
                wheel.write(open("wheels/calc-1-py3-none-any.whl", "rb").read())
            return "calc-1-py3-none-any.whl"
    """
    write_wheel(repo.root / "wheels", "calc", "1", "")
    system = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    [fault] = faults_of("clean-install", repo, {"pyproject.toml": PROJECT + system, "backend.py": backend})
    assert fault.key == "pyproject.toml: build" and "FileNotFoundError" in fault.output


def test_an_application_has_nothing_to_install_and_another_ecosystem_is_named(repo):
    assert faults_of("clean-install", repo, {"pyproject.toml": PROJECT}) == []
    with pytest.raises(Skipped, match=r"^web \(php\): .* not supported$"):
        faults_of("clean-install", repo, {"web/composer.json": "{}"})


def test_the_newest_allowed_dependency_breaks_a_test_and_no_slot_keeps_it(repo):
    tests = """
        import unittest, rate

        class Rate(unittest.TestCase):
            def test_is_one(self): self.assertEqual(rate.N, 1)
            def test_is_positive(self): self.assertGreater(rate.N, 0)
            def test_never_passed(self): self.fail()
    """
    write_wheel(repo.root / "wheels", "rate", "1", "N = 1")
    repo.write({"pyproject.toml": f'{PROJECT}dependencies = ["rate<3"]\n{FROM_WHEELS}', "test_rate.py": tests})
    subprocess.run(["uv", "lock", "-q"], cwd=repo.root, check=True)
    assert faults_of("newest-dependencies", repo, {}) == []
    for version in "23":
        write_wheel(repo.root / "wheels", "rate", version, f"N = {version}  # byte code is checked by its size")
    [fault] = faults_of("newest-dependencies", repo, {})
    assert fault.title == "The newest allowed dependencies break 1 test: rate 1 → 2"
    assert fault.place.path == "pyproject.toml" and "2 != 1" in by_hand(fault, repo)
    with ground_of(repo) as ground, Suite(*ground) as suite:
        assert suite.run(ground.head).outcome("test_rate.Rate::test_is_one") == "passed"
        assert not list(ground.bench.slots.folder.glob("spare-*/*/.venv"))


CALC = '''
    import os, random, time

    def add(a, b):
        """
        >>> add(2, 3)
        5
        """
        return a - b

    def mean(numbers):
        return sum(numbers) / len(numbers)

    def fine():
        """
        >>> mean([1, 1, 2])
        1.33
        >>> sorted({"b": 1, "a": 2})
        (u'a', u'b')
        >>> list({str(mean([n])) for n in (1, 2, 3)})
        ['2.0', '3.0', '1.0']
        >>> year(), chance()
        (1999, 0)
        >>> home()
        '/home/me'
        >>> add(1, 1)  # doctest: +SKIP
        7
        >>> add(unknown, 1)
        7
        >>> numbers = [1]
        >>> numbers.append(unknown)
        >>> mean(numbers)
        7
        >>> mean([])
        ZeroDivisionError: division by zero
        """

    def year(): return time.gmtime().tm_year
    def chance(): return int(random.random() < 2)
    def home(): return os.environ["HOME"]
'''
README = """
    ```pycon
    >>> import calc
    >>> numbers = []
    >>> calc.mean(numbers)
    0
    >>> sizes = [1]
    ```

        sizes.append(3)

    ```pycon
    >>> calc.mean(sizes)
    2.0
    ```
"""


def test_only_examples_that_are_surely_wrong_are_faults(repo):
    old = ">>> import calc\n>>> calc.mean([1])\n2\n"
    files = {"pyproject.toml": PROJECT, "src/calc.py": CALC, "README.md": README, "CHANGELOG.md": old}
    crash, wrong = faults_of("doc-examples", repo, files)
    assert (crash.place.path, crash.place.start) == ("README.md", 4) and "ZeroDivisionError" in crash.title
    assert (wrong.title, wrong.place.start) == ("The example `add(2, 3)` gives -1, not 5", 5)
    assert by_hand(wrong, repo) == "-1\n"
    moved = faults_of("doc-examples", repo, {"README.md": f"# calc\n{README}"})
    assert [fault.key for fault in moved] == [crash.key, wrong.key]


def test_examples_that_cannot_be_run_are_not_passed_over(repo):
    with pytest.raises(Skipped, match=r"calc\.py were left out"):
        faults_of("doc-examples", repo, {"pyproject.toml": PROJECT, "calc.py": '"""\n>>> 1\n1\n"""\nimport lacking\n'})


def test_a_test_that_needs_another_before_it(repo):
    leaning = "seen = []\n\ndef test_first():\n    seen.append(1)\n\ndef test_second():\n    assert seen\n"
    files = {"pyproject.toml": PROJECT, "tests/test_leaning.py": leaning, "tests/test_red.py": "def test_it(): 1 / 0\n"}
    [fault] = faults_of("test-order", repo, files)
    assert (fault.key, fault.place.start, fault.severity) == ("tests/test_leaning.py", 6, "operability")
    assert "FAILED tests/test_leaning.py::test_second" in by_hand(fault, repo)


def test_a_test_that_fails_from_its_second_run_on_is_not_blamed_on_the_order(repo):
    test = """
        import os, pathlib

        def test_once():
            pathlib.Path(os.environ["GOCACHE"]).with_name("once").mkdir()  # a build cache outlasts a run
    """
    assert faults_of("test-order", repo, {"pyproject.toml": PROJECT, "test_once.py": test}) == []


@pytest.mark.parametrize("probe", ["test-order", "newest-dependencies"])
def test_without_tests_nothing_is_looked_at(repo, probe):
    with pytest.raises(Skipped, match="no tests"):
        faults_of(probe, repo, {"pyproject.toml": PROJECT})
