"""Which linters, formatters and type checkers a project has, and how they are run and read."""

import re
from pathlib import Path

import pytest

from outrider.base.config.settings import Settings
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Commands
from outrider.proof.protected import Protection
from outrider.proof.standards.choosing import detected_duties

CI, HOOKS = ".github/workflows/ci.yml", ".pre-commit-config.yaml"
CODE = ["a.py", "a.js", "a.ts", "a.go", "a.rs", "a.rb", "a.php", "a.c", "A.java"]
ALL = {
    "pyproject.toml": "[tool.ruff.lint]\n[tool.ruff.format]\n[tool.black]\n[tool.isort]\n[tool.pylint]\n[tool.pyright]",
    "setup.cfg": "[flake8]\n[mypy]",
    "package.json": '{"devDependencies": {"typescript": "5"}, "prettier": {}}',
    "Makefile": "lint:\n\tgo vet ./...\n\tgofmt -l .\n\tbiome ci",
    **dict.fromkeys(("eslint.config.js", "tsconfig.json", "go.mod", ".golangci.yml", "Cargo.toml"), ""),
    **dict.fromkeys(("clippy.toml", "rustfmt.toml", ".rubocop.yml", ".clang-format"), ""),
}


def duties(files, changed=CODE):
    project = Project({*files, *changed}, lambda path: files.get(path, ""), Path("/nowhere"))
    return {duty.title: duty for duty in detected_duties(project, Commands(), list(changed))}


def step(command):
    return {CI: f"jobs:\n  lint:\n    steps:\n      - {command}\n"}


@pytest.mark.parametrize(
    ("files", "tools"),
    [
        ({"pyproject.toml": "[project]", "go.mod": "", "Cargo.toml": "", "package.json": "{}"}, []),
        ({"ruff.toml": "line-length = 99"}, ["ruff check"]),
        ({"ruff.toml": "line-length = 99"} | step("run: uv run ruff format --check"), ["ruff format"]),
        (step("run: pip install black flake8 && echo mypy"), []),
        (step("run: uv run --with black pytest; tox -e mypy; flake8 --exit-zero"), []),
        (step("uses: psf/black@stable"), ["black"]),
        ({"tox.ini": "[testenv]\ndeps =\n  black\ncommands =\n  python -m flake8"}, ["flake8"]),
        ({"noxfile.py": 'session.install("black")\nsession.run("mypy")'}, ["mypy"]),
        ({HOOKS: "repos: [{hooks: [{id: ruff-format}, {id: mypy, stages: [manual]}]}]"}, ["ruff format"]),
        ({HOOKS: "repos: [{repo: local, hooks: [{id: types, entry: uv run pyright}]}]"}, ["pyright"]),
        ({HOOKS: "repos: [", CI: "- 1", "package.json": "[]", "tox.ini": "?", "pyproject.toml": "["}, []),
        ({"package.json": '{"scripts": {"test": "xo && ava"}}'}, ["xo"]),
        ({"biome.json": "", "package.json": '{"scripts": {"lint": "biome lint"}}'}, ["biome lint"]),
        ({"tsconfig.json": "{}"}, []),
        ({"Cargo.toml": ""} | step("run: cargo +nightly fmt --check"), ["rustfmt"]),
        ({"Cargo.toml": ""} | step("run: rustup component add rustfmt"), []),
        ({"Cargo.toml": "[lints.clippy]\nall = 'deny'"}, ["clippy"]),
        ({"pom.xml": "<artifactId>maven-checkstyle-plugin</artifactId><!-- pmd -->"}, ["checkstyle"]),
        ({"phpstan.neon.dist": "", ".php-cs-fixer.dist.php": ""}, ["phpstan", "php-cs-fixer"]),
    ],
)
def test_only_what_is_configured_counts(files, tools):
    assert list(duties(files)) == tools


@pytest.mark.parametrize(
    "files",
    [
        step("run: black --check src"),
        step("run: black 'src/**/*.{py,pyi}'"),
        {HOOKS: "exclude: ^made/\nrepos: [{hooks: [{id: black}]}]"},
        {HOOKS: "repos: [{hooks: [{id: black, files: ^src/}]}]"},
        {"pyproject.toml": '[tool.black]\nextend-exclude = "/made/"'},
        {".flake8": "[flake8]\nexclude = .git,\n  made"},
    ],
)
def test_a_tool_gets_only_the_files_that_the_project_gives_it(files):
    (duty,) = duties(files, ["src/a.py", "made/src/b.py"]).values()
    assert duty.paths == ("src/a.py",)


def test_the_options_that_set_the_standard_are_kept_and_none_that_mends():
    scripts = '{"scripts": {"lint": "eslint --fix -c own.js . && prettier --write --tab-width=8 --config $X ."}}'
    found = duties({"package.json": scripts})
    assert found["eslint"].tool.command == ("eslint", "-c", "own.js", "--format=json")
    assert found["prettier"].tool.command == ("prettier", "--tab-width=8", "--ignore-unknown", "--check")


def test_a_step_counts_for_the_folder_in_which_it_runs():
    files = {"web/package.json": "{}"} | step("{run: npx eslint ., working-directory: ./web}")
    assert list(duties(files, ["web/a.js", "a.js"])) == ["eslint in web"]


@pytest.mark.parametrize(
    ("tool", "blanket", "narrow"),
    [
        ("ruff check", "# ruff: noqa: F401", "x  # noqa: F401"),
        ("black", "# fmt: off\nx", "# fmt: off\nx\n# fmt: on"),
        ("mypy", "# mypy: ignore-errors", "# mypy: strict"),
        ("mypy", "#!/bin/python\n# type: ignore\nx", "x  # type: ignore"),
        ("pylint", "# pylint: disable=all", "x  # pylint: disable=all"),
        ("eslint", "/* eslint-disable */", "/* eslint-disable-next-line */"),
        ("eslint", '/* eslint no-undef: "off" */', "/* eslint-env node */"),
        ("tsc", "// @ts-nocheck", "// @ts-expect-error"),
        ("biome lint", "// biome-ignore-all lint: x", "// biome-ignore lint: x"),
        ("golangci-lint", "//nolint:all\npackage a", "package a\n\nvar a = 1 //nolint:all"),
        ("clippy", "#![allow(clippy::all)]", "#[allow(clippy::all)]\nfn a() {}"),
    ],
)
def test_a_blanket_suppression_is_told_from_a_narrow_one(tool, blanket, narrow):
    pattern = re.compile(duties(ALL)[tool].tool.blanket, re.MULTILINE)
    assert pattern.search(blanket) and not pattern.search(narrow)


@pytest.mark.parametrize(
    ("tool", "output", "place"),
    [
        ("flake8", "./a b.py:2:1: F401 'os' imported but unused", ("./a b.py", 2)),
        ("isort", "ERROR: a.py Imports\n--- a.py:before\t1\n+++ a.py:after\t2\n@@ -1 +1 @@\n-a\n+b", ("a.py", 0)),
        ("pyright", "a.py\n  a.py:2:7 - error: Wrong\n    More\n1 error, 0 warnings", ("a.py", 2)),
        ("eslint", '[{"filePath":"a.js","messages":[{"message":"Ignored"},{"message":"No","line":3}]}]', ("a.js", 3)),
        ("prettier", "[warn] a b.js\n[warn] Code style issues found. Run Prettier with --write to fix.", ("a b.js", 0)),
        ("biome lint", "::error title=lint/a,file=a.js,line=4,endLine=4,col=1,endColumn=2::No.", ("a.js", 4)),
        ("tsc", "a.ts(5,1): error TS2322: Wrong.\n  More.", ("a.ts", 5)),
        ("go vet", "# m\nvet: ./a.go:6:2: undefined: b", ("./a.go", 6)),
        ("clippy", "src/b.rs:7:17: warning: unneeded\nwarning: `r` (lib) generated 1 warning", ("src/b.rs", 7)),
    ],
)
def test_a_tools_output_is_read(tool, output, place):
    assert [complaint[:2] for complaint in duties(ALL)[tool].tool.read(output)] == [place]


@pytest.mark.parametrize(
    ("path", "new", "is_protected"),
    [
        ("src/.prettierignore", "*", True),
        ("src/.isort.cfg", "[settings]", True),
        ("pyproject.toml", '[tool.black]\nforce-exclude = "."', True),
        ("package.json", '{"eslintIgnore": ["*"]}', True),
        ("tsconfig.json", '{"exclude": ["src"]}', True),
        ("tsconfig.json", '{"compilerOptions": {"lib": ["es2022"]}} // "strict": false', False),
    ],
)
def test_what_would_blind_a_tool_is_protected(path, new, is_protected):
    assert bool(Protection(Settings(), Commands()).objection(path, b"", new.encode())) == is_protected
