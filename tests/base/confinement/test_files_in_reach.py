"""Which files a confined check can read and write."""

import socket
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from confining import SECRET, executable, reading
from support import Repo


def test_nothing_of_the_users_is_read_but_the_worktree(bench, sealed, tmp_path):
    in_the_home = ["other/.env", ".ssh/id", ".claude/.credentials.json", ".cargo/credentials.toml", ".local/share/x"]
    places = [*(bench.home / name for name in in_the_home), bench.repo.root / ".env", tmp_path / "beside"]
    places += [sealed / "tmp/left", sealed / "outrider/worktrees/2/app.py", bench.repo.root / ".git/git-crypt/keys"]
    Repo(Path("/")).write(dict.fromkeys(map(str, places), SECRET))
    assert bench.check(reading(*places, "app.py")).output.split() == ["tracked"]


def test_an_ignored_file_is_named_when_it_is_missed_and_once_let_in_lies_in_the_worktree(bench):
    bench.repo.write({".env": "MODE=test\n"})
    assert f'readable = ["{bench.repo.root}/.env"]' in bench.check("read -r line < .env").withheld
    assert bench.check(reading(".env"), readable=(".env",)).output == "MODE=test"
    assert not (bench.worktree / ".env").is_symlink()


def test_a_projects_untracked_registry_is_seen_without_its_login(bench):
    bench.repo.write({".npmrc": f"//mirror.invalid/:_authToken={SECRET}\nregistry=https://mirror.invalid/\n"})
    assert bench.check(reading(".npmrc")).output == "registry=https://mirror.invalid/"


@pytest.mark.parametrize("variable", ["PATH", "LD_LIBRARY_PATH", "PYTHONPATH"])
def test_a_folder_that_a_variable_names_keeps_its_env_files(bench, monkeypatch, variable):
    folders = [bench.home / "tools", bench.repo.root / "scripts"]
    secrets = [folder / name for folder in folders for name in (".env", "site/.env.local")]
    Repo(Path("/")).write(dict.fromkeys(map(str, secrets), SECRET))
    program = executable(folders[0] / "tool.py", "seen\n")
    monkeypatch.setenv(variable, ":".join([*map(str, folders), str(bench.home.parent / "bin")]))
    assert bench.check(reading(*secrets, program)).output.split() == ["seen"]


def test_the_home_and_tmp_can_be_written_and_are_thrown_away(bench):
    name = f"outrider-test-{id(bench)}"
    script = "".join(f'echo x > "{folder}/{name}" && ' for folder in ("$HOME", "/tmp", "$TMPDIR", ".")) + "echo all"
    assert bench.check(script).output == "all"
    assert [(each / name).exists() for each in (bench.home, Path("/tmp"), bench.worktree)] == [False, False, True]


def test_git_can_be_read_but_has_no_login_and_takes_no_write(bench):
    bench.repo.git("remote", "add", "origin", f"https://me:{SECRET}@forge.invalid/a.git")
    bench.repo.git("config", "http.extraHeader", f"Authorization: Bearer {SECRET}")
    subprocess.run(["git", "config", "--global", "github.token", SECRET], check=True)
    before = bench.repo.git("for-each-ref")
    ran = bench.check("git log --format=%s; git config --list; git branch made; git commit -q --allow-empty -m x")
    assert "Add files" in ran.output and "https://forge.invalid/a.git" in ran.output and "user.name=Test" in ran.output
    assert (SECRET in ran.output, ran.status != 0, bench.repo.git("for-each-ref")) == (False, True, before)


def test_no_socket_of_the_users_answers(bench, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as in_tmp:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        in_tmp.bind(f"{folder}/s")
        in_tmp.listen()
        with socket.socket(socket.AF_UNIX) as abstract:
            abstract.bind(f"\0{folder}")
            abstract.listen()
            addresses = [f"{folder}/s", f"\0{folder}"]
            script = f"import socket; print([socket.socket(1).connect_ex(each) == 0 for each in {addresses!r}])"
            (bench.worktree / "connect.py").write_text(script)
            assert bench.runner().check(f"{sys.executable} -IS connect.py").output == "[False, False]"


NODE, JAVA, TOOL = ".nvm/versions/node/v22", ".sdkman/candidates/java/21", ".local/share/uv/tools/tool"
TOOLCHAINS = {
    "pyenv": (".pyenv/shims", ".pyenv/shims/tool", ".pyenv/versions/3.12/lib/x", "other/.env"),
    "nvm": (f"{NODE}/bin", f"{NODE}/bin/tool", f"{NODE}/include/node/x", ".nvm/.env"),
    "rustup": (".cargo/bin", ".cargo/bin/tool", ".rustup/toolchains/stable/x", ".cargo/credentials.toml"),
    "conda": ("conda/bin", "conda/bin/tool", "conda/conda-meta/x", "conda/.condarc"),
    "sdkman": (f"{JAVA}/bin", f"{JAVA}/bin/tool", f"{JAVA}/conf/x", ".sdkman/etc/x"),
    "uv": (".local/bin", f"{TOOL}/bin/tool", f"{TOOL}/lib/python3.12/x", ".local/share/keyrings/x"),
    "npm": (".local/bin", "js/node_modules/tool/cli.js", "js/node_modules/other/x", "js/.env"),
    "a project": ("project/bin", "project/bin/tool", "project/libexec/x", "project/.env"),
    "the home": ("bin", "bin/tool", "bin/x", ".netrc"),
}


@pytest.mark.parametrize(("on_path", "program", "needed", "beside"), TOOLCHAINS.values(), ids=TOOLCHAINS)
def test_a_toolchain_in_the_home_runs_and_what_lies_beside_it_is_hidden(bench, on_path, program, needed, beside):
    home = bench.home
    Repo(home).write({needed: "needed\n", beside: SECRET})
    executable(home / program, f"#!/bin/sh\n{reading(home / needed, home / beside)}\n")
    if not (link := home / on_path / "tool").exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(home / program)
    bench.on_path(home / on_path)
    assert bench.check("tool").output == "needed"


def test_the_whole_home_on_the_path_opens_nothing(bench):
    Repo(bench.home).write({".netrc": SECRET})
    bench.on_path(bench.home)
    assert bench.check(reading(bench.home / ".netrc")).output == ""


def test_a_virtual_environment_in_the_checkout_runs_the_worktrees_code(bench):
    root = bench.repo.root
    venv.create(root / ".venv", symlinks=True)
    (packages,) = root.glob(".venv/lib/*/site-packages")
    (packages / "own.pth").write_text(f"{root}/inner\n")
    bench.repo.write({"inner/own.py": "print('checkout')\n", ".env": SECRET})
    Repo(bench.worktree).write({"inner/own.py": f"import os; print('worktree', os.path.exists('{root}/.env'))\n"})
    assert bench.runner().check(f"{root}/.venv/bin/python -c 'import own'").output == "worktree False"


def test_a_command_reads_the_files_that_it_names_and_not_their_neighbours(bench):
    Repo(bench.home).write({"ci/settings.ini": "named\n", "ci/.env": SECRET})
    script = executable(bench.home / "ci/check.sh", f"#!/bin/sh\n{reading(*(bench.home / 'ci').iterdir())}\n")
    assert bench.runner().check(f"{script} --config=$HOME/ci/settings.ini").output == "named"


def test_a_link_in_the_tree_leads_to_nothing_hidden(bench):
    Repo(bench.home).write({".ssh/id": SECRET})
    for root in (bench.repo.root, bench.worktree):
        (root / "id").symlink_to(bench.home / ".ssh/id")
    assert bench.runner().check(f"{reading('id')} id {bench.repo.root}/id").output == ""


def test_readable_and_writable_let_more_in(bench):
    Repo(bench.home).write({"data/rows": "rows\n", "out/.keep": "", "other": SECRET})
    bench.repo.write({".env": "ignored\n"})
    script = reading(bench.home / "data/rows", bench.repo.root / ".env", bench.home / "other")
    script += "; echo x > ~/out/made; (echo x > ~/data/made) 2> /dev/null"
    assert bench.check(script, readable=("~/data", ".env"), writable=("~/out",)).output.split() == ["rows", "ignored"]
    assert [each.parent.name for each in bench.home.glob("*/made")] == ["out"]


def test_installers_find_their_mirror_without_its_login(bench):
    lines = ["\ufeffregistry=http://127.0.0.1:1/npm/", f"//127.0.0.1:1/:_authToken={SECRET}", ""]
    files = {
        ".npmrc": "\r\n".join(lines).encode(),
        ".config/pip/pip.conf": f"index-url = http://me:{SECRET}@127.0.0.1:1/",
    }
    Repo(bench.home).write(files)
    script = (
        'for file in .npmrc .config/pip/pip.conf; do while read -r a || [ -n "$a" ]; do echo $a; done < ~/$file; done'
    )
    assert bench.check(script).output.splitlines() == [
        "registry=http://127.0.0.1:1/npm/",
        "index-url = http://127.0.0.1:1/",
    ]


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("read line < {home}/data/rows", '`readable = ["~/data/rows"]` under [loop]'),
        ("echo ${{DATABASE_URL?}}", '`pass_env = ["DATABASE_URL"]` under [loop]'),
        ("echo x > {home}/kept/new", '`writable = ["~/kept"]` under [loop]'),
        ("read line < {home}/never/there", ""),
    ],
)
def test_a_failure_names_what_was_withheld_and_the_setting_for_it(bench, monkeypatch, script, advice):
    Repo(bench.home).write({"data/rows": "rows\n", "kept/old": ""})
    monkeypatch.setenv("DATABASE_URL", SECRET)
    ran = bench.check(script.format(home=bench.home), readable=("~/kept",))
    assert (ran.status != 0, advice in ran.withheld, bool(ran.withheld)) == (True, True, bool(advice)), ran


def test_outriders_secrets_stay_hidden_within_a_folder_that_is_seen(bench, monkeypatch):
    tools = bench.home / "tools"
    secrets = [tools / "outrider" / name for name in ("config.toml", "schedule.env")]
    Repo(Path("/")).write(dict.fromkeys(map(str, secrets), f"# {SECRET}"))
    monkeypatch.setenv("OUTRIDER_HOME", str(tools / "outrider"))
    monkeypatch.setenv("PYTHONPATH", str(tools))
    assert bench.check(reading(*secrets, executable(tools / "tool.py", "seen\n"))).output.split() == ["seen"]
