import json
import os

import pytest

from dependency_servers import Registries
from outrider.researchers.dependency_health import client, online
from researching import findings, inquiry_for, places

CRATES_IO = "registry+https://github.com/rust-lang/crates.io-index"


@pytest.fixture
def registries():
    yield (started := Registries())
    started.close()


@pytest.fixture
def ask(repo, registries, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # the machine may have an index of its own

    def run(files, internet=True):
        inquiry = inquiry_for(repo.write(files).commit(), internet=internet, servers=registries.servers)
        found = findings(repo, "dependency-health", inquiry=inquiry)
        for each in found:
            assert each.gap_check["needle"] in (repo.root / each.gap_check["haystack"]).read_text()
        return found, " ".join(inquiry.notes)

    return run


def npm(**sections):
    return json.dumps({"name": "app", **sections}, indent=2)


def lock(packages, version=3):
    return json.dumps({"lockfileVersion": version, "packages" if version > 1 else "dependencies": packages}, indent=2)


PINS = {
    "hashes": ({"requirements.txt": '# a\nLib==1.0.0 ; os_name == "posix" \\\n    --hash=sha256:00\n'}, 2),
    "included": ({"pins/base.txt": "# a\r\nlib[x]==1.0.0\n", "requirements.txt": "-r pins/base.txt\n"}, 2),
    "pep 621": ({"pyproject.toml": '[project]\nname = "app"\ndependencies = [\n  "lib==1.0.0",\n]\n'}, 4),
    "groups": ({"pyproject.toml": '[dependency-groups]\ndev = ["lib==1.0.0", {include-group = "a"}]\n'}, 2),
    "poetry": ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "3.9"\nlib = {version = "1.0.0"}\n'}, 3),
    "setup.cfg": ({"setup.cfg": "[options]\ninstall_requires =\n  lib==1.0.0\n"}, 3),
    "setup.py": ({"setup.py": 'NEEDS = [\n "lib==1.0.0"]\nsetup(name="app", install_requires=NEEDS)\n'}, 2),
    "pipfile": ({"Pipfile": '[packages]\nlib = "==1.0.0"\n'}, 2),
    "pipfile.lock": ({"Pipfile.lock": '{"default": {\n"lib": {\n"version": "==1.0.0"}}}'}, 2),
    "uv": (
        {"a/uv.lock": '[[package]]\nname = "lib"\nversion = "1.0.0"\nsource = {registry = "https://pypi.org/simple"}'},
        2,
    ),
    "poetry.lock": ({"poetry.lock": '# @generated\n[[package]]\nname = "lib"\nversion = "1.0.0"\n'}, 3),
    "pdm": ({"pdm.lock": '[[package]]\nname = "lib"\nversion = "1.0.0"\ndependencies = ["a>=1"]\n'}, 2),
    "package.json": ({"package.json": npm(dependencies={"other": "npm:lib@1.0.0"})}, 4),
    "package-lock 3": (
        {"package-lock.json": lock({"": {}, "node_modules/a/node_modules/lib": {"version": "1.0.0"}})},
        5,
    ),
    "package-lock 1": ({"package-lock.json": lock({"lib": {"version": "1.0.0"}}, 1)}, 4),
    "yarn 1": ({"yarn.lock": '# yarn\n\nlib@^1.0.0, lib@~1.0.0:\n  version "1.0.0"\n'}, 3),
    "yarn 4": ({"yarn.lock": '__metadata:\n  version: 8\n\n"lib@npm:^1.0.0":\n  version: 1.0.0\n'}, 4),
    "pnpm 5": ({"pnpm-lock.yaml": "packages:\n\n  /lib/1.0.0_peer@2.0.0:\n    dev: false\n"}, 3),
    "pnpm 6": ({"pnpm-lock.yaml": "packages:\n  /lib@1.0.0(peer@2.0.0):\n    dev: false\n"}, 2),
    "pnpm 9": ({"pnpm-lock.yaml": "packages:\n  lib@1.0.0:\n    a: b\n\nsnapshots:\n  lib@1.0.0: {}\n"}, 2),
    "cargo": ({"Cargo.toml": '[package]\nname = "app"\n[dependencies.x]\npackage = "lib"\nversion = "=1.0.0"\n'}, 3),
    "cargo.lock": (
        {"Cargo.lock": f'# @generated\n[[package]]\nname = "lib"\nversion = "1.0.0"\nsource = "{CRATES_IO}"'},
        3,
    ),
    "go": ({"go.mod": "module app\nrequire (\n\tlib v1.0.0 // indirect\n)\n"}, 3),
    "go replace": ({"go.mod": "module app\nrequire old v0.1.0\nreplace old => lib v1.0.0\n"}, 3),
}


@pytest.mark.parametrize(("files", "line"), PINS.values(), ids=PINS)
def test_a_vulnerable_pin_is_cited_in_every_format(ask, registries, files, line):
    for ecosystem in ("PyPI", "npm", "crates.io", "Go"):
        registries.advisory(f"X-{ecosystem}", ecosystem, "lib", "1.0.0")
    found, _ = ask(files)
    assert places(found) == [f"{next(iter(files))}:{line}"]
    assert registries.queried == ["lib 1.0.0"]


PRIVATE = {
    "links": {"requirements.txt": "inner @ git+https://a.invalid/x\n-e ./inner\n", "a/requirements.txt": "inner==1"},
    "index": {
        "requirements.txt": "--extra-index-url https://a.invalid\n-r requirements/a.txt",
        "requirements/a.txt": "inner==1",
    },
    "workspace index": {
        "pyproject.toml": '[project]\nname = "a"\n[[tool.uv.index]]\nurl = "https://a.invalid"',
        "b/requirements.txt": "inner==1",
    },
    "pip.conf": {"pip.conf": "index-url = https://a.invalid", "requirements.txt": "inner==1"},
    "uv source": {"pyproject.toml": '[project]\ndependencies = ["inner==1"]\n[tool.uv.sources]\ninner = {index = "a"}'},
    "uv lock": {"uv.lock": '[[package]]\nname = "inner"\nversion = "1"\nsource = {registry = "https://a.invalid"}'},
    "member": {"a/package.json": '{"name": "inner"}', "package.json": npm(dependencies={"inner": "1.0.0"})},
    "scope": {".npmrc": "@a:registry=https://a.invalid", "package.json": npm(dependencies={"@a/inner": "1.0.0"})},
    "yarn scope": {
        ".yarnrc.yml": "npmScopes: {a: {npmRegistryServer: 'https://a.invalid'}}",
        "yarn.lock": '"@a/inner@npm:1.0.0":\n  version: 1.0.0\n',
    },
    "resolved": {
        "package-lock.json": lock({"node_modules/inner": {"version": "1.0.0", "resolved": "https://a.invalid"}})
    },
    "cargo": {"Cargo.toml": '[dependencies]\ninner = {version = "=1.0.0", registry = "a"}'},
    "cargo lock": {"Cargo.lock": '[[package]]\nname = "inner"\nversion = "1.0.0"\n'},
    "go path": {"go.mod": "module app\nrequire a.invalid/inner v1.0.0\nreplace a.invalid/inner => ../inner"},
    "goprivate": {
        "go.mod": "module app\nrequire a.invalid/b/inner v1.0.0",
        "Makefile": "export GOPRIVATE := *.invalid/b",
    },
    "fixtures": {"tests/data/requirements.txt": "inner==1", "vendor/a/requirements.txt": "inner==1"},
    "open range": {"requirements.txt": "inner>=1"},
}


@pytest.mark.parametrize("files", PRIVATE.values(), ids=PRIVATE)
def test_names_that_are_never_sent(ask, registries, files):
    ask({**files, "public/Cargo.toml": '[dependencies]\nlib = "=1.0.0"'})
    assert registries.queried == ["lib 1.0.0"]
    assert "inner" not in str(registries.requests)


def test_goprivate_in_the_environment(ask, registries, monkeypatch):
    monkeypatch.setenv("GOPRIVATE", "b.invalid,a.invalid")
    _, notes = ask({"go.mod": "module app\nrequire a.invalid/inner v1.0.0"})
    assert not registries.requests and "1 package" in notes


def test_without_internet_nothing_is_sent(ask, registries):
    _, notes = ask({"requirements.txt": "lib==1.0.0"}, internet=False)
    assert not registries.requests and "internet is off" in notes


def test_pages_aliases_withdrawals_and_the_fix_on_this_release_line(ask, registries):
    registries.page_size = 2
    lines = [("introduced", "0"), ("fixed", "1.9"), ("introduced", "2.0"), ("fixed", "2.10"), ("introduced", "3.0")]
    registries.advisory("GHSA-1", "PyPI", "lib", "2.2", [*lines, ("fixed", "3.1")], aliases=["CVE-1"])
    registries.advisory("PYSEC-1", "PyPI", "lib", "2.2", lines, aliases=["CVE-1"])
    registries.advisory("GHSA-2", "PyPI", "lib", "2.2", withdrawn="2024-01-01T00:00:00Z")
    registries.advisory("GHSA-3", "PyPI", "lib", "2.2", [("introduced", "0"), ("fixed", "2.9")])
    registries.advisory("GHSA-4", "PyPI", "lib", "2.2", [("introduced", "0"), ("last_affected", "2.5")])
    registries.advisory("GHSA-5", "PyPI", "fine", "1", withdrawn="2024-01-01T00:00:00Z")
    registries.advisory("NOTE-1", "PyPI", "fine", "1", informational="unmaintained")
    [found], _ = ask({"requirements.txt": "fine==1\nlib==2.2", "a/requirements.txt": "lib==2.2"})
    assert found.evidence.count("CVE-1") == 1 and "GHSA-2" not in found.evidence and len(found.locations) == 2
    assert found.next_step.startswith("Upgrade lib to 2.10 or later. No fixed version is known for GHSA-4")
    assert registries.queried == ["fine 1", "lib 2.2", "lib 2.2", "lib 2.2"]


def test_more_than_one_batch(ask, registries):
    registries.advisory("X", "npm", "p999", "1.0.0")
    found, notes = ask({"package-lock.json": lock({f"node_modules/p{n}": {"version": "1.0.0"} for n in range(1500)})})
    assert [each.subjects for each in found] == [("p999",)] and len(registries.queried) == 1500 and not notes


def test_withdrawn_releases(ask, registries):
    registries.pypi("my-lib", {"1.0": 2020, "1.1": 2020, "1.2": 2020}, yanked=["1.0", "1.1"])
    registries.pypi("fine", {"1.0": 2020, "1.1": 2020}, yanked=["1.0"])
    registries.npm("@a/lib", ["1.0.0", "2.0.0"], deprecated=["1.0.0"])
    registries.crate("3/l/lib", ["1.0.0", "1.0.1"], yanked=["1.0.0"])
    registries.module("a.invalid/!lib", {"v1.1.0": 2020, "v1.3.0": 2020}, "retract (\n// Bad\n[v1.0.0, v1.2.0]\n)")
    found, _ = ask(
        {
            "requirements.txt": "my_lib==1.0\nfine==1.1",
            "package.json": npm(dependencies={"@a/lib": "^1.0.0"}),
            "package-lock.json": lock({f"node_modules/{each}": {"version": "1.0.0"} for each in ("@a/lib", "deep")}),
            "Cargo.lock": f'[[package]]\nname = "lib"\nversion = "1.0.0"\nsource = "{CRATES_IO}"',
            "go.mod": "module app\nrequire a.invalid/Lib v1.1.0",
        }
    )
    assert {each.title: each.next_step.split()[2] for each in found} == {
        "my-lib 1.0 (PyPI) is yanked": "1.2,",
        "@a/lib 1.0.0 (npm) is deprecated": "2.0.0,",
        "lib 1.0.0 (crates.io) is yanked": "1.0.1,",
        "a.invalid/Lib v1.1.0 (Go) is retracted": "v1.3.0,",
    }
    assert "/npm/deep" not in dict(registries.requests)


@pytest.mark.parametrize(
    ("line", "years", "distance"),
    [
        ("lib==1.0", {"1.0": 2018, "4.0": 2020}, "3 major versions"),
        ("lib>=1,<2", {"1.0": 2018, "1.5": 2018, "4.0": 2020}, "3 major versions"),
        ("lib==2.5", {"2.5": 2014, "2.30": 2020}, "6 years"),
        ("lib==2015.1", {"2015.1": 2015, "2020.1": 2020}, "5 years"),
        ("lib==2019.1", {"2019.1": 2019, "2021.1": 2021}, None),
        ("lib==0.9", {"0.9": 2020, "21.1": 2021}, None),
        ("lib==60.0", {"60.0": 2020, "66.0": 2020}, None),
        ("lib==1.0", {"1.0": 2019, "2.0": 2020, "5.0rc1": 2024}, None),
        ("lib==1.0.0", {"1.0.0": 2014, "1.0.1": 2020}, None),
        ("lib>=1.0", {"1.0": 2014, "5.0": 2020}, None),
        ("lib==1.0  # 2.0 dropped our format", {"1.0": 2014, "5.0": 2020}, None),
        ("lib==1.0; python_version < '3.8'", {"1.0": 2014, "5.0": 2020}, None),
        ("lib==1.0\n    # via other", {"1.0": 2014, "5.0": 2020}, None),
    ],
)
def test_far_outdated(ask, registries, line, years, distance):
    registries.pypi("lib", years)
    found, notes = ask({"requirements.txt": line})
    assert [each.evidence.rpartition(" is ")[2] for each in found] == [f"{distance} ahead."] * bool(distance)
    assert not notes


def test_far_outdated_elsewhere(ask, registries):
    for name in ("old", "peer", "@types/node"):
        registries.npm(name, ["1.0.0", "5.0.0"])
    registries.npm("next", ["1.0.0", "5.0.0"], latest="1.0.0")
    registries.crate("ol/de/older", ["1.0.0", "4.0.0"])
    registries.module("a.invalid/old", {"v1.0.0": 2016, "v1.9.0": 2022})
    package = npm(dependencies={"old": "^1", "next": "^1", "@types/node": "^1"}, peerDependencies={"peer": "^1"})
    go_mod = "module app\nrequire a.invalid/old v1.0.0"
    found, _ = ask({"package.json": package, "Cargo.toml": '[dependencies]\nolder = "1"', "go.mod": go_mod})
    assert sorted(each.subjects[0] for each in found) == ["a.invalid/old", "old", "older"]


@pytest.mark.parametrize(
    ("answers", "asked", "note"),
    [
        ([(429, {"Retry-After": "0"}, ""), (503, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}, "")], 3, ""),
        ([(500, {}, "")] * 9, 3, "HTTP 500"),
        ([(429, {"Retry-After": "3600"}, "")], 1, "HTTP 429"),
        ([(403, {}, "")], 1, "HTTP 403"),
        ([(404, {}, "")], 1, "HTTP 404"),
        ([(302, {"Location": "/osv/elsewhere"}, "")], 1, "HTTP 302"),
        ([(200, {}, "<html>")], 1, "malformed"),
        ([(200, {}, {"results": []})], 1, "malformed"),
        ([(200, {}, {"results": [{"vulns": 3}]})], 1, "malformed"),
        ([(200, {}, " " * 6000)], 1, "too large"),
        ([(200, {}, {"results": [{"next_page_token": "1"}]})] * 30, 20, "too many pages"),
        (["hang"], 1, "time ran out"),
    ],
)
def test_a_failing_server_is_told_and_the_others_stand(ask, registries, monkeypatch, answers, asked, note):
    monkeypatch.setattr(client, "LARGEST_ANSWER", 5000)
    monkeypatch.setattr(online, "TOTAL_SEC", 4 if "hang" in answers else 60)
    registries.troubles["/osv/v1/querybatch"] = list(answers)
    registries.advisory("X", "PyPI", "lib", "1.0")
    registries.pypi("lib", {"1.0": 2020}, yanked=["1.0"])
    found, notes = ask({"requirements.txt": "lib==1.0"})
    assert [each.rule for each in found] == ["vulnerable-dependency"] * (not note) + ["yanked-dependency"]
    assert len(registries.queried) == asked and note in notes and bool(notes) == bool(note)


def test_a_server_that_keeps_failing_is_given_up(ask, registries):
    registries.troubles["/pypi/"] = [(403, {}, "")] * 100
    _, notes = ask({"requirements.txt": "\n".join(f"p{n}==1" for n in range(100))})
    assert "100 requests to PyPI failed" in notes and len(registries.requests) < 20


def test_an_unusable_proxy_setting(ask, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "odd://127.0.0.1")
    assert "No server was asked" in ask({"requirements.txt": "lib==1.0"})[1]


def test_a_dead_server(ask, registries):
    registries.close()
    found, notes = ask({"requirements.txt": "lib==1.0"})
    assert not found and "OSV failed (no connection)" in notes and "PyPI failed (no connection)" in notes
