"""Trust in a repository's prompts, and in the scripts that its commands run."""

import hashlib
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.agents.prompts import Prompts
from outrider.base.config import load_config
from outrider.base.config.scripts import scripts_in
from outrider.base.config.settings import LoopSettings
from outrider.base.confinement.profile import Allowance
from outrider.base.repository import Repository
from outrider.discover.filters.constitution import constitution_text
from outrider.setup.trusting import trust_all
from support import Repo

PING = ".outrider/templates/ping.md"
ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
FILES = "run.sh|app.py|hook.js|data.json|out.log|my tool.sh|tools/check.py|tools/go|tests/test_x.py|web/serve.js"


def ping(repo, warn=print):
    return Prompts(Repository.at(repo.root), True, warn).render("ping")


def config_of(repo):
    return load_config(Repository.at(repo.root))


def trusted(repo):
    trust_all(Repository.at(repo.root))
    return repo


def test_a_tracked_template_counts_from_trust_until_it_changes(repo):
    built_in = ping(repo)
    repo.write({PING: "Theirs"}).commit()
    assert (ping(repo), PING in config_of(repo).warnings[0]) == (built_in, True)
    shown = repo.json("trust", "--show")
    assert (shown["trusted"], shown["prompts"]) == (False, {PING: False})
    assert repo.run("trust").stdout == f"Trusted prompts:\n  {PING}\n"
    assert (ping(repo), config_of(repo).warnings) == ("Theirs", [])
    assert ping(repo.write({PING: "Changed"})) == built_in


@pytest.mark.parametrize("folder", [".outrider", ".autospec"])
def test_a_tracked_constitution_does_too(repo, folder):
    repository, name = Repository.at(repo.root), f"{folder}/explore-constitution.md"
    built_in = constitution_text(repository)
    repo.write({name: "Theirs"}).commit()
    assert constitution_text(repository) == built_in
    trusted(repo)
    assert constitution_text(repository) == "Theirs\n"
    repo.write({name: "Changed"})
    assert constitution_text(repository) == built_in


def test_an_untracked_template_is_the_users_own_but_not_outside_git_or_behind_a_tracked_link(repo, tmp_path):
    assert ping(repo.write({PING: "Mine"})) == "Mine"
    assert ping(Repo(tmp_path / "unzipped").write({PING: "Theirs"})) != "Theirs"
    linked = Repo.create(tmp_path / "linked").write({"prompts/ping.md": "Theirs", ".outrider/config.toml": ""})
    (linked.root / ".outrider/templates").symlink_to("../prompts")
    assert ping(linked.commit()) != "Theirs"
    assert ping(trusted(linked)) == "Theirs"


def test_a_changed_prompt_leaves_the_settings_trusted(repo):
    trusted(repo.write({PING: "Theirs", ".outrider/config.toml": '[loop]\ntest = "true"'}).commit())
    assert config_of(repo.write({PING: "Changed"})).settings.loop.test == "true"


def test_doctor_names_an_untrusted_template_and_does_not_render_it(repo):
    checks = repo.write({PING: ENDLESS}).commit().json("doctor")["checks"]
    assert [check["status"] for check in checks if PING in check["detail"]] == ["warning"]


@pytest.mark.parametrize("template", [ENDLESS, "{{ 'a' * 10**10 }}"], ids=["time", "memory"])
def test_a_trusted_template_that_never_ends_counts_as_broken(repo, template):
    built_in, warnings = ping(repo), []
    assert ping(trusted(repo.write({PING: template}).commit()), warnings.append) == built_in
    assert "ping.md is broken" in warnings[0]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("project")).write(dict.fromkeys(FILES.split("|"), "")).root


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("./run.sh data.json > out.log 2>&1", ["run.sh"]),
        ("A=1 timeout 5 bash -e run.sh;tools/go", ["run.sh", "tools/go"]),
        ("pytest\n. ./run.sh # it's needed", ["run.sh"]),
        ("true # sh run.sh\ngrep '#' app.py && tools/go", ["tools/go"]),
        ("bash \\\n  run.sh", ["run.sh"]),
        ("`pwd`/run.sh", ["run.sh"]),
        ("sh < run.sh", ["run.sh"]),
        ("sh 'my tool.sh'", ["my tool.sh"]),
        ("bash -c 'pytest app.py && ./run.sh'", ["run.sh"]),
        ('"$PWD/run.sh" && $(git rev-parse --show-toplevel)/tools/go', ["run.sh", "tools/go"]),
        ("cd web && node --require=../hook.js serve.js", ["hook.js", "web/serve.js"]),
        ("python -m tools.check", ["tools/check.py"]),
        ("uv run --with pytest tools/check.py", ["tools/check.py"]),
        ("./run.sh tools/go", ["run.sh", "tools/go"]),
        ("for each in tools/*.py; do python $each; done", ["tools/check.py"]),
        ("pytest tests/test_x.py", []),
        ("uv run --frozen python -m pytest -q tests/test_x.py::test_a tests/test_x.py", []),
        ("mypy app.py && npx eslint hook.js && node --test web/serve.js", []),
        ("/bin/sh -c true", []),
    ],
)
def test_which_files_a_command_runs(project, command, scripts):
    assert scripts_in({"loop": {"test": command}}, project) == [project / name for name in scripts]


@given(st.lists(st.sampled_from([*"'\"\\;&|()<>`$*~#\n -=/.[", "run.sh", "cd ", "-m ", "sh -c "])).map("".join))
def test_any_command_gives_only_files_of_the_repository(project, command):
    assert set(scripts_in({"qa": {"required": [command]}}, project)) <= {project / name for name in FILES.split("|")}


@pytest.mark.parametrize(
    "config",
    [
        '[agents.a]\ncommand = ["./run.sh"]',
        '[researchers.a]\ncommand = ["sh", "run.sh"]',
        '[loop]\nsetup = "./run.sh"',
        '[loop]\ntest = "./run.sh && mypy app.py"',
        '[qa]\nrequired = ["./run.sh"]',
        '[qa]\noptional = ["./run.sh"]',
        '[style]\ncommand = "./run.sh $PORT"',
        '[style]\ntest = "./run.sh"',
        '[style]\nbrowser = "./run.sh"',
    ],
)
def test_trust_ends_with_a_change_to_the_script(repo, config):
    trusted(repo.write({".outrider/config.toml": config, "run.sh": "true", "app.py": ""}).commit())
    assert config_of(repo.write({"app.py": "x = 1"})).is_trusted
    changed = config_of(repo.write({"run.sh": "false"}))
    assert (changed.is_trusted, "the change to run.sh" in changed.warnings[0]) == (False, True)
    assert config_of(repo.write({"run.sh": "true"})).is_trusted


def test_a_script_that_comes_later_ends_trust_unless_the_user_installed_it(repo):
    trusted(repo.write({".outrider/config.toml": '[loop]\ntest = ".venv/bin/tool"', ".gitignore": ".venv"}).commit())
    assert config_of(repo.write({".venv/bin/tool": "installed"})).is_trusted
    repo.git("add", "-f", ".venv")
    assert not config_of(repo).is_trusted


def test_another_work_trees_script_and_a_fleets_clones_are_checked_too(repo, tmp_path):
    trusted(repo.write({".outrider/config.toml": '[loop]\ntest = "./run.sh"', "run.sh": "true"}).commit())
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    for other in (Repo(tmp_path / "tree"), Repo(tmp_path / "clone")):
        assert load_config(Repository.at(other.root), Repository.at(repo.root)).is_trusted
        other.write({"run.sh": "false"})
        assert not load_config(Repository.at(other.root), Repository.at(repo.root)).is_trusted


@pytest.mark.parametrize(("seconds_after_the_script", "is_trusted"), [(5, True), (-5, False)])
def test_trust_of_the_last_release_covers_a_script_that_has_not_changed_since(
    repo, sealed, seconds_after_the_script, is_trusted
):
    repo.write({".outrider/config.toml": '[loop]\ntest = "./run.sh"', "run.sh": "true"})
    settings = hashlib.sha256(json.dumps({"loop": {"test": "./run.sh"}}).encode()).hexdigest()
    name = f"outrider/state/trust/{hashlib.sha256(bytes(repo.root)).hexdigest()[:32]}"
    Repo(sealed).write({name: f"{settings}\n{repo.root}\n"})
    given_at = (repo.root / "run.sh").stat().st_ctime + seconds_after_the_script
    os.utime(sealed / name, (given_at, given_at))
    assert config_of(repo).is_trusted == is_trusted
    moved = Repo(repo.root.rename(repo.root.with_name("moved"))).write({"run.sh": "true"})
    assert config_of(moved).is_trusted == is_trusted


def test_trust_moves_with_its_checkout_but_goes_to_no_copy_and_no_new_clone_in_its_place(repo):
    config = {".outrider/config.toml": '[loop]\ntest = "true"'}
    trusted(repo.write(config | {PING: "Theirs"}).commit())
    moved = Repo(repo.root.rename(repo.root.with_name("moved")))
    assert (config_of(moved).is_trusted, ping(moved)) == (True, "Theirs")
    assert not config_of(Repo.create(repo.root).write(config)).is_trusted
    assert config_of(moved).is_trusted
    copy = Repo(shutil.copytree(trusted(moved).root, repo.root.with_name("copy")))
    assert not config_of(copy).is_trusted
    trusted(copy.write({PING: "Changed"})).run("trust", "--revoke")
    assert (config_of(copy).is_trusted, config_of(moved).is_trusted, ping(moved)) == (False, True, "Theirs")


@pytest.mark.parametrize("key", ["readable", "writable"])
def test_a_link_does_not_turn_a_folder_that_was_let_in_into_another(repo, sealed, key):
    (repo.root / "build").symlink_to(sealed / "home")
    settings = LoopSettings(**{key: ("build", "build/.ssh", "data")})
    assert getattr(Allowance.of("loop", repo.root, settings).profile, key) == (repo.root / "data",)
