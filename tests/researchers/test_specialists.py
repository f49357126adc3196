import json
import os
import pty
import subprocess

import pytest

from outrider import api
from outrider.base.errors import UsageError
from outrider.discover.lineup import named_in
from support import OUTRIDER

TRADER = {
    "README.md": "# Bot\n\nA trading bot with backtesting.\n",
    "requirements.txt": "requests\nccxt>=4\n",
    "bot/orders.py": "def place_order(exchange, size):\n    return exchange.retry(lambda: exchange.buy(size))\n",
}
FINDING = {
    "title": "A retry can buy twice",
    "evidence": "bot/orders.py:2 retries a purchase",
    "gap_check": {"kind": "absent", "needle": "client_order_id", "haystack": "bot/orders.py"},
    "severity": "correctness",
    "estimated_complexity": "small",
    "confidence": 0.8,
    "named_consumer": "traders",
}
CHOICE = [
    {
        "slug": "Order_Safety",
        "persona": "A careful trader",
        "lens": "orders placed twice",
        "evidence": "requirements.txt:2",
    },
    {"slug": "astrology", "persona": "A stargazer", "evidence": "README.md:99"},
]
SCRIPT = """
answers = dict(specialists=dict(suggested_specialists={choice!r}), research=dict(proposals={findings!r}))
answers |= dict(verify=dict(verdict="survived"), cluster=dict(clusters=[]))
answers |= dict(judge=dict(judgments=[dict(number=n, verdict="keep") for n in range(9)]))
print(json.dumps(answers[role]))
sys.exit()
"""


def slugs(repo, *flags):
    return [each["slug"] for each in repo.json("specialists", *flags)["suggested_specialists"]]


def discover(repo, **options):
    return api.discover(root=repo.root, no_internet=True, research_sources="prior-reports", **options)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (TRADER, ["quant-strategy", "market-risk", "exchange-integration"]),
        ({"app/fhir/patient.py": "", "README.md": "Keeps to HIPAA."}, ["hipaa-compliance", "clinical-safety"]),
        ({"README.md": "A web application firewall against XSS."}, ["web-security"]),
        ({"pyproject.toml": '[project]\ndependencies = ["scikit-learn"]'}, ["ml-evaluation", "data-integrity"]),
        ({"readme.rst": b"\xef\xbb\xbfReads\r\nMZML files.\r\n"}, ["ms-data-specialist"]),
        ({"README.md": "From SMILES to names."}, ["chemical-ids-specialist"]),
        ({"README.md": "Aligns chromatograms by retention time."}, ["lc-binbase-specialist"]),
        ({"README.md": "Uploads to MoNA."}, ["mona-sirius-specialist"]),
        ({"workflow/Snakefile": "", "jobs/align.sbatch": ""}, ["hpc-reliability-specialist"]),
        ({"README.md": "Mona smiles at Sirius. Be patient: the centroid is slimsy, and escapes XSS."}, []),
        ({"README.md": "Plots SIRIUS and CANOPUS with PI and PHI. We follow the OWASP guidelines."}, []),
        ({"README.md": "Runs SIRIUS on mzML files."}, ["ms-data-specialist", "mona-sirius-specialist"]),
        ({"README.md": "A parser. ![x](https://example.invalid/backtest.svg)", "CHANGES.md": "OWASP, mzML"}, []),
        (
            {"docs/uses.md": "It can do backtesting, OHLCV and ccxt.", "examples/fhir/a.py": "", "tests/slurm.py": ""},
            [],
        ),
        ({"pyproject.toml": '[project.optional-dependencies]\nml = ["scikit-learn", "xgboost"]'}, []),
    ],
)
def test_the_lexicon_names_specialists_only_for_what_a_repository_is_about(repo, files, expected):
    found = repo.write(files).commit().json("specialists")
    assert [each["slug"] for each in found["suggested_specialists"]] == expected
    for path, line, term in (each.split(":", 2) for domain in found["domains"] for each in domain["evidence"]):
        there = path + (repo.root / path).read_text().split("\n")[int(line) - 1]
        assert term.split()[0].lower() in there.lower()


def test_an_agent_chooses_once_on_evidence_until_a_refresh_or_a_new_sandbox(repo, agents):
    repo.write(TRADER).commit()
    assert len(slugs(repo)) == 3
    agents.add("one", SCRIPT.format(choice=CHOICE, findings=[]))
    assert slugs(repo) == slugs(repo) == ["order-safety"]
    (call,) = agents.calls()
    assert (call["environment"]["OUTRIDER_TIER"], call["environment"]["OUTRIDER_ACCESS"]) == ("A", "none")
    slugs(repo, "--refresh")
    for _ in range(2):
        repo.run("sandbox", "--slug", "night", "--no-internet")
        slugs(repo)
    assert len(agents.calls()) == 3


def test_a_cache_that_was_broken_by_hand_is_named_and_kept(repo):
    broken = '{"domains": [3]}'
    repo.write(TRADER).commit().write({".autospec/explore-specialists.json": broken})
    assert (
        "explore-specialists.json can't be read (Expected `object`, got `int` - at `$.domains[0]`)"
        in discover(repo).warnings[0]
    )
    assert (repo.root / ".autospec/explore-specialists.json").read_text() == broken
    assert len(slugs(repo, "--refresh")) == 3


def test_specialists_join_any_roster_and_pass_the_filters(repo, agents):
    lacking = [
        {key: value for key, value in FINDING.items() if key != name} | {"title": name, "rule": name}
        for name in ("severity", "gap_check", "named_consumer")
    ]
    agents.add("one", SCRIPT.format(choice=CHOICE, findings=[FINDING, *lacking]))
    found = discover(repo.write(TRADER).commit())
    assert list(found.researchers) == ["prior-reports", "specialist:order-safety"]
    assert [(each.title, each.source, each.score) for each in found.proposals] == [
        (FINDING["title"], "specialist:order-safety", 0.48)
    ]
    assert sorted(each.filter for each in found.dropped) == ["format", "gap-check", "gap-check"]
    assert "A careful trader\norders placed twice" in agents.calls("research")[0]["prompt"]


def test_the_modes_with_no_terminal(repo):
    def names(**options):
        return [name.partition(":")[2] for name in discover(repo, **options).researchers][1:]

    repo.write(TRADER).commit()
    assert names(specialists_mode="off") == names(num_specialists=0) == []
    assert names(specialists="ms-data-curator,mine:Reads, then thinks") == ["ms-data-specialist", "mine"]
    assert not (repo.root / ".outrider/explore-specialists.json").exists()
    assert names(num_specialists=1) == names(specialists_mode="ask", num_specialists=1) == ["quant-strategy"]
    for bad in (
        {"num_specialists": 7},
        {"specialists_mode": "explicit"},
        {"specialists": "a b:c"},
        {"specialists": list("abcdefg")},
    ):
        with pytest.raises(UsageError):
            names(**bad)


@pytest.mark.parametrize(
    ("mode", "typed", "expected"),
    [
        ("discover", "\n", ["order-safety"]),
        ("discover", "n\n", []),
        ("ask", "2\nno good\nmine:Me,market-risk\n", ["mine", "market-risk"]),
    ],
)
def test_the_modes_at_a_terminal(repo, agents, mode, typed, expected):
    agents.add("one", SCRIPT.format(choice=CHOICE, findings=[]))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    flags = ["--no-internet", "--json", "--research-sources", "prior-reports", "--specialists-mode", mode]
    root = repo.write(TRADER).commit().root
    with open(keyboard, "rb"), open(terminal, "rb"):
        done = subprocess.run(
            [*OUTRIDER, "discover", *flags],
            cwd=root,
            stdin=terminal,
            stderr=terminal,
            stdout=subprocess.PIPE,
            env=os.environ | {"TERM": "dumb"},
            timeout=60,
        )
    assert [name.partition(":")[2] for name in json.loads(done.stdout)["researchers"]][1:] == expected


def test_a_persona_may_hold_commas():
    found = named_in(" a,b: Reads logs, traces, and dumps ,market-risk, C_d:x:y,")
    assert [(e.slug, e.persona) for e in found] == [
        ("a", ""),
        ("b", "Reads logs, traces, and dumps"),
        ("market-risk", ""),
        ("c-d", "x:y"),
    ]


def test_the_command_says_who_would_take_part_under_the_config(repo):
    repo.write(TRADER | {".outrider/config.toml": "[discover]\nnum_specialists = 1"}).commit()
    assert "only with --num-specialists above 1:\n\nmarket-risk" in repo.run("specialists").stdout
    repo.write({".outrider/config.toml": '[discover]\nspecialists_mode = "off"'})
    assert repo.run("specialists").stdout == "Specialists are turned off.\n"
