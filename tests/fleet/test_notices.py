"""A fleet's notices come from its coordinator."""

import json

import pytest

from fleeting import files_with, project

pytestmark = pytest.mark.system


def test_a_question_and_the_end_are_told_and_no_worker_gets_the_address(laptop, site, tmp_path):
    address = site.serve("/hooks/T0ken4TheWebhook9Only", "")
    command = json.dumps('read -r line; printf "%s\\n" "$line" >> notices')
    asking = (
        'say({"status": "needs-decision", "note": "Which?"}) if "# asks" in Path("README.md").read_text() else solve()'
    )
    laptop.with_agent(implement=asking).configure(notify=f'[notify]\nwebhook = "{address}"\ncommand = {command}')
    laptop.one_round([project(tmp_path / name).root for name in ("asks", "ships")]).wait()

    asked, ended = map(json.loads, (laptop.sealed / "home/notices").read_text().splitlines())
    assert asked["event"] == "question" and f"issues answer 1 TEXT -C {asked['repository']}" in asked["message"]
    assert ended["title"] == "Outrider: fleet loop ended, 1 change shipped, 1 question for you"
    assert len(site.requests) == 2 and files_with(laptop.sealed, "T0ken4") == [laptop.agents.config_file]
