import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.index.manifests import reader_for
from outrider.index.manifests.document import ManifestText
from outrider.index.manifests.versions import ceiling, parse
from researching import findings, inquiry_for, places


def python(source, *declared, more=None):
    manifest = f'[project]\nname = "app"\ndependencies = {json.dumps(declared)}\n'
    return {"pyproject.toml": manifest, "app/__init__.py": "", "app/core.py": source, **(more or {})}


def node(source, *declared, more=None):
    manifest = json.dumps({"name": "app", "dependencies": dict.fromkeys(declared, "^1")})
    return {"package.json": manifest, "src/main.ts": source, **(more or {})}


def go(source):
    return {"go.mod": "module a.io/app\nrequire github.com/a/b/v2 v2.0.0\n", "main.go": source}


def rust(source, declared=""):
    return {"Cargo.toml": f'[package]\nname = "my-app"\n[dependencies]\n{declared}', "src/main.rs": source}


def locked(parent):
    return {"uv.lock": f'[[package]]\nname = "{parent}"\nversion = "1"\ndependencies = [{{name = "deep"}}]\n'}


GUARDED = "try:\n    import numpy\nexcept ImportError:\n    pass\n"
UNDECLARED = {
    "python": (python("import os\nimport requests\n", "click"), "requests"),
    "distribution": (python("from yaml import load\n"), "pyyaml"),
    "requirements": ({"requirements.txt": "flask\n", "main.py": "import flask, numpy\n"}, "numpy"),
    "only through a tool": (python("import deep\n", "click", more=locked("sphinx")), "deep"),
    "optional, yet always loaded": (python(GUARDED, more={"app/__init__.py": "import numpy\n"}), "numpy"),
    "namesake in a package": (python("import redis\n", more={"app/b/__init__.py": "", "app/b/redis.py": ""}), "redis"),
    "import": (node("import pad from 'left-pad/x';\n", "react"), "left-pad"),
    "require": (node("const a = require('@a/b');\n"), "@a/b"),
    "go": (go('package main\nimport "github.com/a/c/d"\n'), "github.com/a/c"),
    "rust use": (rust("use rand::Rng;\n", 'serde = "1"'), "rand"),
    "rust glob": (rust("use rayon::prelude::*;\n"), "rayon"),
    "rust call": (rust("fn main() { serde_json::to_string(&1); }\n", 'serde = "1"'), "serde_json"),
    "rust namesake": (rust("use anyhow::anyhow;\n"), "anyhow"),
    "extern crate": (rust("extern crate libc;\n"), "libc"),
}
FINE = {
    "no manifest": {"main.py": "import requests\n", "pyproject.toml": "[tool.ruff]\n", "a.js": "require('x')"},
    "standard": python("import tomllib, imp, annotationlib, __future__, app.core\n"),
    "other names": python(
        "import PIL, cv2, sklearn, google.cloud.storage, psycopg2, discord, slugify\n",
        *("Pillow", "opencv-python-headless", "scikit-learn", "google-cloud-storage", "psycopg2-binary"),
        *("discord.py", "python-slugify"),
    ),
    "guarded": python(GUARDED + "if TYPE_CHECKING:\n    import a\ndef f():\n    import b\n"),
    "optional backend": python(GUARDED, more={"app/backend.py": "import numpy\n"}),
    "documented": python("import numpy\n", more={"README.md": "For this, `pip install numpy`."}),
    "transitive": python("import deep, werkzeug\n", "flask", more=locked("flask")),
    "extras": python(
        "import a, b\n", more={"requirements-dev.txt": "a", "setup.py": "setup(extras_require={'x': ['b']})"}
    ),
    "inline metadata": python('# /// script\n# dependencies = ["rich"]\n# ///\nimport rich\n'),
    "aside": python("", more=dict.fromkeys(["docs/a.py", "scripts/b.py", "examples/c.py", "noxfile.py"], "import x\n")),
    "computed": {"setup.py": "setup(name='a', install_requires=read())", "a/b.py": "import x\n"},
    "conda": python("import numpy\n", more={"environment.yml": "dependencies:\n  - numpy=1\n"}),
    "node": node("import 'fs/promises'; import 'node:test'; import 'app/x'; import 'vscode'; import '@/a';"),
    "types": node("import type {A} from 'a'; import {type B} from 'b'; import {C} from 'c'; let c: C;"),
    "lazy": node("try { require('a') } catch {}\nfunction f() { require('b') }\nawait import('c');"),
    "alias": node("import 'lib/a'; import 'ui';", more={"vite.config.js": "alias: {ui: 'x'}", "lib/a.vue": "a"}),
    "workspace root": node("", "a", more={"p/package.json": '{"name": "p"}', "p/i.js": "require('a')"}),
    "go": go('package main\nimport ("net/http"; "C"; "a.io/app/gen"; "github.com/a/b/v2/c")\n'),
    "go ignored": go('//go:build ignore\n\npackage main\nimport "github.com/a/c"\n'),
    "renamed": rust("use new::A; use md5::B; use my_app::C;", 'new = {package = "old"}\nmd-5 = "1"'),
    "local": rust("use std::{fs, io as sys}; mod a { }\nuse a::B; fn f() { fs::read(); sys::x(); u8::from(1); }"),
    "cfg": rust("#[cfg(loom)]\nuse loom::A;\nmacro_rules! m { () => {} }\npub(crate) use m;\n"),
}


@pytest.mark.parametrize(("files", "package"), UNDECLARED.values(), ids=UNDECLARED)
def test_undeclared(repo, files, package):
    [found] = findings(repo.write(files).commit(), "dependency-health")
    assert found.title.startswith(f"{package} is imported but not declared")
    assert found.gap_check["kind"] == "absent" and package not in files[found.gap_check["haystack"]]


@pytest.mark.parametrize("files", FINE.values(), ids=FINE)
def test_look_alikes(repo, files):
    assert places(findings(repo.write(files).commit(), "dependency-health")) == []


def test_odd_manifests(repo):
    odd = {"a/package.json": "[" * 5000, "a/i.js": "require('x')", "b/requirements.txt": "flask\r\n".encode("utf-16")}
    inquiry = inquiry_for(repo.write(node("", more={**odd, "b/m.py": "import flask\nimport x\n"})).commit())
    assert places(findings(repo, "dependency-health", inquiry=inquiry)) == ["b/m.py:2"]
    assert "a/package.json could not be parsed" in inquiry.notes[0]


@pytest.mark.parametrize(
    ("ecosystem", "wanted", "top"),
    [
        ("npm", "^0.2.3", "0.3"), ("npm", "~1.2.3 || 2.x", "3"), ("npm", "1.0.0 - 2.3", "2.4"), ("npm", "*", None),
        ("npm", "^1 || >= 3", None), ("crates.io", "1.2", "2"), ("crates.io", "1.2.*", "1.3"),
        ("PyPI", "~=1.4.2", "1.5"), ("PyPI", "!=1.5,<3,>=1", "3"), ("PyPI", "==1.*", "2"),
    ],
)  # fmt: skip
def test_the_upper_end_of_a_range(ecosystem, wanted, top):
    assert ceiling(ecosystem, wanted) == (top and parse("PyPI", top))


@given(st.sampled_from(["PyPI", "npm", "crates.io", "Go"]), st.text("0123.^~<>=!*|- vx+,a"))
def test_any_range_or_version_is_read(ecosystem, text):
    assert all(each is None or each.release for each in (ceiling(ecosystem, text), parse(ecosystem, text)))


KEYS = st.sampled_from(
    ["name", "version", "dependencies", "packages", "node_modules/a", "default", "_meta", "resolved"]
)
VALUES = st.recursive(st.none() | st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner))
LINES = ["[project]", "[[package]]", "name = 1", 'dependencies = ["a==1", 2]', "[dependencies]", "a = [{}]", "a==1"]
LINES += ["-r", "-e ./", "packages:", "  /a@1.0.0:", "a@^1:", "module a", "require (", "(", ")", "replace a =>", "a v1"]
FILES = "pyproject.toml setup.cfg setup.py Pipfile Pipfile.lock uv.lock requirements.txt package.json package-lock.json"


@pytest.mark.parametrize("name", [*FILES.split(), "yarn.lock", "pnpm-lock.yaml", "Cargo.toml", "Cargo.lock", "go.mod"])
@given(text=VALUES.map(json.dumps) | st.lists(st.sampled_from(LINES)).map("\n".join))
def test_any_manifest_is_refused_or_cited_within_its_lines(name, text):
    with suppress(ValueError, SyntaxError):
        manifest = reader_for(name)(ManifestText(name, text))
        for each in manifest.dependencies if manifest else ():
            assert 1 <= each.place.start <= each.place.end <= text.count("\n") + 1
