"""Config files and trust."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outrider.base.config import load_config
from outrider.base.config.reading import read_config
from outrider.base.config.settings import Participant
from outrider.base.errors import GuardError, UsageError
from outrider.base.repository import Repository
from outrider.base.state import MIGRATIONS, transaction
from support import Repo

CLEAN = """
[agents]
use = ["mine"]
[agents.mine]
command = ["a"]
tiers = { A = "Big" }
[explore.agents]
mine = { tier = "A" }
"""
TOO_DEEP = "over the limit of 16 levels of keys, tables or lists: simplify it."


def load(repo, own=None):
    return load_config(Repository.at(repo.write({".outrider/config.toml": own} if own else {}).root))


def test_the_environment_comes_before_the_repository_and_that_before_the_user(repo, agents, monkeypatch):
    agents.configure('[agents]\nuse = ["a", "b"]\n[explore]\ndeadline_ms = 1\nmerge_wait_ms = 1\nagents = { a = 2 }')
    settings = load(repo, '[agents]\nuse = ["b"]\n[explore]\nmerge_wait_ms = 0\nagents = { b = 1 }').settings
    assert (settings.use, settings.explore.deadline_ms, settings.explore.merge_wait_ms) == (("b",), 1, 0)
    assert settings.explore.agents == {"b": Participant(1, "B")}
    monkeypatch.setenv("OUTRIDER_AGENTS", "C, a")
    assert load(repo).settings.use == ("c", "a")


def test_a_file_as_users_save_it(repo, agents):
    agents.configure(CLEAN)
    clean = load(repo)
    saved = CLEAN.replace("agents", "Agents").replace("mine", "MINE").replace('tier = "A"', 'Tier = "a"')
    agents.config_file.write_bytes(("\ufeff\n" + saved).replace("\n", "\r\n\r\n").encode())
    assert load(repo) == clean
    assert (clean.warnings, clean.settings.agents["mine"].tiers.model("A")) == ([], "Big")


def test_an_unknown_key_gets_the_nearest_known_one(repo):
    assert [each.partition(": ")[2] for each in load(repo, "[explore]\nmerge_wait = 1\n[explor]\na = 1").warnings] == [
        "unknown key explore.merge_wait; the nearest is explore.merge_wait_ms.",
        "unknown key explor; the nearest is explore.",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[explore]\nmerge_wait_ms = "1s"', 'explore.merge_wait_ms must be a whole number from 0 up, not "1s".'),
        ("[explore.agents]\na = 7", "explore.agents.a.count must be a whole number from 0 to 6, not 7."),
        ('[explore.agents]\na = { tier = "C" }', 'explore.agents.a.tier must be one of "A", "B", "default", not "C".'),
        ('[agents.a]\ncommand = "a b"', 'command must be a list in which each is a string, one at least, not "a b".'),
        ('[agents.a]\nurl = "localhost"', 'agents.a.url must be an http:// or https:// address, not "localhost".'),
        ('[agents.a]\nkey_env = "sk-123"', "agents.a.key_env must be the name of an environment variable."),
        ("[agents]\nuse = 3", "agents.use must be a list in which each is a string, not 3."),
        ("explore = 3", "explore must be a table, not 3."),
        ('[agents."../a"]', 'other than "none" and "index".'),
        ("[explore]\n[Explore]", "explore is given twice, in other letter case: keep one."),
        ("[explore", "(at end of document)."),
        ("#" * 2**20 + "\n", "over the limit of 1 MB: shorten it."),
        ("a" + ".a" * 30_000 + " = 1", TOO_DEEP),
        ("[a" + ' . "a"' * 30_000 + "]", TOO_DEEP),
        ("[[a" + ".'a'" * 30_000 + "]]", TOO_DEEP),
        ("x = { a" + ".a" * 30_000 + " = 1 }", TOO_DEEP),
        ("a = " + "[\n" * 30_000, TOO_DEEP),
        ("a = " + "{a=" * 30_000, TOO_DEEP),
        ("".join(f"k{n}.a.a.a = 1\n" for n in range(3000)), "over the limit of 10,000 keys and values: simplify it."),
        ("a = " + "9" * 5000, "over the limit of 200 characters for a bare key or a number: simplify it."),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_value_names_file_key_and_what_is_allowed(repo, text, said):
    with pytest.raises(UsageError) as raised:
        load(repo, text)
    assert str(raised.value).startswith(str(repo.root / ".outrider/config.toml"))
    assert str(raised.value).endswith(said)


KEYS = st.sampled_from(["agents", "use", "a", "explore", "tiers", "command", "count", "tier", "deadline_ms", "profile"])
VALUES = st.sampled_from(["1", "-1", "true", '"A"', "[]", '["x"]', "[[1]]", "{}", "1.5", "2020-01-01", "[{}]", "nan"])


@given(st.lists(st.tuples(st.lists(KEYS, min_size=1, max_size=4), VALUES), max_size=3))
def test_any_file_is_read_or_refused_in_a_sentence(tmp_path_factory, entries):
    path = tmp_path_factory.mktemp("config") / "config.toml"
    path.write_text("".join(f"{'.'.join(keys)} = {value}\n" for keys, value in entries))
    try:
        assert read_config(path, []).keys() <= {"agents", "use", "explore", "profile"}
    except UsageError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    "guarded",
    [
        '[agents.a]\ncommand = ["x"]',
        '[agents.mine]\nurl = "http://127.0.0.1:1"',
        '[agents.codex]\nwritable = ["~"]',
        '[agents.mine]\npass_env = ["GH_TOKEN"]',
        '[agents.mine]\nreadable = ["~/.ssh"]',
        "[confinement]\nenabled = false",
        "[explore]\nbudget_tokens = 101",
        '[agents]\nuse = ["mine", "codex"]',
    ],
)
def test_what_needs_trust_is_ignored_until_it_is_given(repo, agents, guarded):
    agents.configure(CLEAN + "[explore]\nbudget_tokens = 100")
    usual = load(repo).settings
    untrusted = load(repo, guarded)
    assert (untrusted.settings, "`outrider trust`" in untrusted.warnings[0]) == (usual, True)
    assert repo.json("trust", "--show")["trusted"] is False
    assert repo.run("trust").stdout.startswith("Trusted in ")
    assert (load(repo).settings != usual, load(repo).warnings) == (True, [])
    repo.run("trust", "--revoke")
    assert load(repo).settings == usual


@pytest.mark.parametrize("table", ["agents.codex", "researchers.mine", "style", "loop", "confinement"])
@pytest.mark.parametrize("key", ["readable", "writable", "pass_env"])
def test_nothing_is_let_into_confinement_without_trust(repo, agents, table, key):
    agents.configure(CLEAN + '[researchers.mine]\ncommand = ["a"]')
    usual = load(repo).settings
    untrusted = load(repo, f'[{table}]\n{key} = ["HOME"]')
    assert (untrusted.settings, f"{table}.{key}" in untrusted.warnings[0]) == (usual, True)


def test_trust_ends_with_a_change_to_that_part_and_is_for_one_repository(repo, tmp_path):
    command = '[agents.a]\ncommand = ["x"]\n'
    repo.write({".outrider/config.toml": command}).commit().run("trust")
    assert load(repo, f"# a remark\n[explore]\ndeadline_ms = 5\n{command}").is_trusted
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    assert load(Repo(tmp_path / "tree")).settings.explore.deadline_ms == 5
    assert not load(Repo.create(tmp_path / "other"), command).is_trusted
    assert not load(repo, command.replace("x", "y")).is_trusted


def test_a_link_does_not_lead_outriders_folder_out_of_the_repository(repo, tmp_path):
    (repo.root / ".outrider").symlink_to(tmp_path)
    with pytest.raises(GuardError, match="symbolic link"):
        load(repo)


def test_the_state_is_migrated_and_a_newer_one_is_left_alone(repo):
    repository = Repository.at(repo.root)
    repository.prepare()
    with closing(sqlite3.connect(repository.own("state.db"))) as db:
        db.executescript(f"{MIGRATIONS[0]}; PRAGMA user_version = 1")
    with transaction(repository) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
        db.execute("PRAGMA user_version = 999")
    with pytest.raises(UsageError, match="newer Outrider"), transaction(repository):
        pass
