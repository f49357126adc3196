import pytest

from researching import findings

PROJECT = {
    "pyproject.toml": '[project]\nversion = "1.2.3"\n',
    "app/__init__.py": '__version__ = "1.2.3"\n',
    "web/package.json": '{"version": "4.0.0"}',
    "schema.json": '{"a": 1}\n',
    "docs/schema.json": '{"a": 1}\n',
    "Makefile": "docs:\n\tsphinx-build docs out\nbuild: ship\nship:\n\tscp out host:\n",
}
BUMP = "Bump the version in `pyproject.toml` and `app/__init__.py`."
ASK = 'read -p "Continue? [y/N] " answer\n[ "$answer" = y ] || exit 1\n'
CI = {".github/workflows/ci.yml": "jobs: {a: {steps: [{run: make docs}]}}"}


def runbook(step, path="RELEASING.md"):
    return {path: f"# Steps\n\n1. {step}\n2. Push the tag.\n"}


def shell(body):
    return {"scripts/task.sh": f"#!/bin/bash\nset -e\n{body}\n"}


def python(body):
    return {"scripts/task.py": f"import subprocess\n{body}\n"}


MANUAL = [
    ("manual-file-sync", runbook(BUMP)),
    ("manual-file-sync", runbook("Update the version in:\n   - `pyproject.toml`\n   - `app/__init__.py`")),
    ("manual-file-sync", runbook("Copy `schema.json` to `docs/schema.json`.", "docs/runbook.md")),
    ("manual-file-sync", runbook("Manually update the version in app/__init__.py.")),
    ("manual-file-sync", {"README.md": f"# App\n## Releasing\n{BUMP}\n"}),
    ("manual-file-sync", runbook("Regenerate `schema.json` by hand, pasting the output of `app --schema`.")),
    ("manual-upkeep-command", runbook("Manually run `python scripts/sync.py`.") | {"scripts/sync.py": "a.replace(1)"}),
    ("manual-upkeep-command", runbook("Don't forget to run `make docs`.", "CONTRIBUTING.md")),
    ("manual-upkeep-command", runbook("Regenerate the reference by hand:\n   ```\n   make docs\n   ```")),
    ("needless-prompt", shell(ASK + "make docs")),
    ("needless-prompt", shell('fmt() { black .; }\necho "Press Enter to format"\nread -r\nfmt')),
    ("needless-prompt", shell(ASK + 'pytest\nread -p "Publish? [y/N]" b\n[ "$b" = y ] && twine upload dist/*')),
    ("needless-prompt", python('if input("Format? [y/N]") == "y":\n    subprocess.run(["ruff", "format"])')),
    ("needless-prompt", python('def main():\n    input("Press Enter")\n    OUT.write_text("a")\nmain()')),
    ("printed-manual-step", shell("protoc a.proto\necho \"Now run 'go mod tidy' by hand.\"")),
    ("printed-manual-step", shell('echo "Done. Don\'t forget to run make docs"')),
    ("printed-manual-step", shell('echo "Now run this manually:"\necho "  cargo fmt"')),
    ("printed-manual-step", python('print("Remember to run `uv lock` afterwards.")')),
]
FINE = [
    runbook(BUMP) | {"scripts/bump.sh": "sed -i s/a/b/ pyproject.toml app/__init__.py"},
    runbook(BUMP) | {".bumpversion.cfg": "[bumpversion]"},
    runbook(BUMP, "docs/install.md"),
    {"README.md": f"# App\n## Usage\n{BUMP}\n"},
    {"RELEASING.md": f"```\n{BUMP}\n```\n"},
    runbook("Bump the version in `pyproject.toml` or `web/package.json`."),
    runbook("Do not edit the version in `app/__init__.py` by hand."),
    runbook("Manually review the version in `pyproject.toml` and decide whether to change it."),
    runbook("Manually copy the API token from `schema.json` to `docs/schema.json`."),
    runbook("Manually run `make deploy`."),
    runbook("Remember to run `make build`."),
    runbook("Remember to run `make docs`.") | CI,
    runbook("Remember to run `npm install`."),
    runbook("Remember to run `make fmt`.") | {".gitlab-ci.yml": "script: gofmt -l ."},
    runbook("You can run `make docs` manually."),
    *(shell(ASK + each) for each in ("git push", "rm -rf out", "make docs\n./unknown", "make build", "cat a > ~/.b")),
    shell('confirm() { read -p "Continue? [y/N]" a; }\nconfirm\nmake docs\nkubectl apply -f a'),
    shell(f'if [ "$1" != --yes ]; then\n{ASK}fi\nmake docs'),
    shell(f"if [ -f b ]; then\n{ASK}fi\ncp a b"),
    shell('read -p "Overwrite b? [y/N]" a\ncp a b'),
    shell('read -p "Version: " a\nmake docs'),
    shell('read -p "Review the diff, then press Enter"\nmake docs'),
    python('if input("Go on? [y/N]") == "y":\n    client.drop_all()\n    subprocess.run(["pytest"])'),
    python('if sys.stdin.isatty():\n    input("Press Enter")\nsubprocess.run(["pytest"])'),
    shell('echo "Now run git push manually"'),
    shell('echo "Now run npm run dev"'),
    shell('git diff --quiet || { echo "Please run make docs"; exit 1; }'),
    shell('echo "Edit the config."\necho "Then run make docs"'),
]


@pytest.mark.parametrize(("rule", "files"), MANUAL)
def test_a_manual_step(repo, rule, files):
    [found] = findings(repo.write(PROJECT | files).commit(), "self-leverage")
    assert found.rule == rule and found.named_consumer
    assert found.gap_check["needle"] and found.gap_check["needle"] in files[found.gap_check["haystack"]]


@pytest.mark.parametrize("files", FINE)
def test_look_alikes(repo, files):
    assert [each.title for each in findings(repo.write(PROJECT | files).commit(), "self-leverage")] == []
