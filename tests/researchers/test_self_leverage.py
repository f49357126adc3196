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


def runbook(step, path="RELEASING.md"):
    return {path: f"# Steps\n\n1. {step}\n2. Push the tag.\n"}


MANUAL = [
    ("manual-file-sync", runbook(BUMP)),
    ("manual-file-sync", runbook("Update the version in:\n   - `pyproject.toml`\n   - `app/__init__.py`")),
    ("manual-file-sync", runbook("Copy `schema.json` to `docs/schema.json`.", "docs/runbook.md")),
    ("manual-file-sync", runbook("Manually update the version in app/__init__.py.")),
    ("manual-file-sync", {"README.md": f"# App\n## Releasing\n{BUMP}\n"}),
    ("manual-file-sync", runbook("Regenerate `schema.json` by hand, pasting the output of `app --schema`.")),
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
]


@pytest.mark.parametrize(("rule", "files"), MANUAL)
def test_a_manual_step(repo, rule, files):
    [found] = findings(repo.write(PROJECT | files).commit(), "self-leverage")
    assert found.rule == rule and found.named_consumer
    assert found.gap_check["needle"] and found.gap_check["needle"] in files[found.gap_check["haystack"]]


@pytest.mark.parametrize("files", FINE)
def test_look_alikes(repo, files):
    assert [each.title for each in findings(repo.write(PROJECT | files).commit(), "self-leverage")] == []
