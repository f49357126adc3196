"""What a researcher or skeptic command of the user's can reach."""

from confining import SECRET, executable
from proposing import proposal, titles
from support import Repo

LOOKING = """
seen = [os.environ.get(name) for name in ("DATABASE_URL", "OWN_KEY")]
seen += [os.path.exists(os.path.expanduser(path)) for path in ("~/other/.env", ".env", "~/notes", "app.py")]
seen += [os.access("app.py", os.W_OK)]
"""


def test_a_researcher_and_a_skeptic_see_only_what_they_are_given(desk, sealed, bubblewrap, monkeypatch):
    Repo(sealed / "home").write({"other/.env": SECRET, "notes": ""})
    desk.repo.write({".gitignore": ".env\n", ".env": SECRET})
    monkeypatch.setenv("DATABASE_URL", SECRET)
    monkeypatch.setenv("OWN_KEY", "own")
    answer = f"print(json.dumps(dict(source='mine', proposals=[{proposal()!r}], notes=[str(seen)])))"
    desk.researcher("mine", LOOKING + answer, 'pass_env = ["OWN_KEY"]\nreadable = ["~/notes"]')
    desk.skeptic(then=f"{LOOKING}open({str(desk.folder / 'seen')!r}, 'w').write(str(seen))")
    found = desk.configure(f'[confinement]\nwritable = ["{desk.folder}"]').discover()
    assert titles(found) == ["Step 0 divides"]
    assert list(found.researchers["mine"].notes) == [str([None, "own", False, False, True, True, False])]
    assert (desk.folder / "seen").read_text() == str([None, None, False, False, False, True, False])


def test_a_researcher_in_the_repository_needs_confinement_or_the_flag(desk):
    executable(desk.repo.root / "tools/look", """#!/bin/sh\necho '{"source": "own", "proposals": []}'\n""")
    desk.configure('[researchers.own]\ncommand = ["./tools/look"]')
    refused = desk.discover(research_sources=["own"]).researchers["own"]
    assert (refused.status, "--unconfined" in str(refused)) == ("failed", True)
    assert desk.discover(research_sources=["own"], unconfined=True).researchers["own"].status == "ok"
