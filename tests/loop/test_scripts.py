"""The loop runs no other version of a trusted command's script than the user has seen."""

import pytest

from outrider.base.config.settings import ResearcherSettings, Settings
from outrider.loop.scripts import with_the_users_scripts
from support import Repo


def test_a_script_that_changed_on_the_remote_is_not_run_until_it_is_trusted(calc, tmp_path):
    repo, ran = calc.repo, tmp_path / "ran"
    repo.write({".outrider/config.toml": '[loop]\nsetup = "/bin/sh prepare.sh"', "prepare.sh": "true"}).commit()
    repo.git("clone", "-q", ".", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    calc.run("trust")
    Repo(tmp_path / "remote").write({"prepare.sh": f": > {ran}; exit 1"}).commit()

    assert "main has a change to prepare.sh" in calc.run("fix", "mean is wrong", "--base", "main", status=2).stderr
    assert not ran.exists()

    repo.git("pull", "-q", "origin", "main")
    calc.run("trust")
    repo.git("switch", "-qc", "older", "HEAD^")
    repo.run(*calc.words("fix", "mean is wrong", "--base", "main"))
    assert ran.exists()


@pytest.mark.parametrize(("in_the_sandbox", "is_the_checkouts"), [("mine", False), ("an agent's", True), (None, True)])
def test_a_researcher_runs_the_checkouts_script_if_the_sandbox_has_another(tmp_path, in_the_sandbox, is_the_checkouts):
    checkout = Repo(tmp_path / "checkout").write({"find.py": "mine", "data.json": "old"}).root
    sandbox = Repo(tmp_path / "sandbox").write({"data.json": "new"})
    if in_the_sandbox:
        sandbox.write({"find.py": in_the_sandbox})
    settings = Settings(researchers={"mine": ResearcherSettings(command=("uv", "run", "./find.py", "data.json"))})
    script = str(checkout / "find.py") if is_the_checkouts else "./find.py"
    located = with_the_users_scripts(settings, checkout, sandbox.root)
    assert located.researchers["mine"].command == ("uv", "run", script, "data.json")
