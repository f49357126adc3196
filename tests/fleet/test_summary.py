"""What a fleet's summary says of questions and proofs."""

from outrider.discover.organisation.records import Routing
from outrider.fleet.report import FleetReport, RepositoryReport
from outrider.fleet.summary import summary
from outrider.loop.report import IssueReport
from outrider.loop.statuses import WorkState
from outrider.proof.records import Check, Evidence


def summary_of(*issues):
    names = {"url": "calc", "name": "calc", "clone": "/my clones/calc", "sandbox": "night", "head_sha": "a"}
    empty = {"proposals": (), "researchers": {}, "undecided": 0, "unexamined": {}, "filed": (), "faults": ()}
    both = {"status": "done", "detail": "", "tokens": 0}
    repository = RepositoryReport(**names, **empty, **both, rounds=1, issues=issues)
    run = {"command": "loop", "prompt": "", "started_at": "", "seconds": 1, "budget_tokens": 1, "budget_hours": 1}
    return summary(FleetReport(repositories=(repository,), routing=Routing((), (), (), (), ()), **run, **both))


def test_a_question_stays_text_and_its_command_names_the_clone():
    text = summary_of(IssueReport(3, "Sums", WorkState.TEST, question="# Is <b>zero</b> meant?"))
    assert r"> \# Is \<b>zero\</b> meant?" in text
    assert "outrider issues answer 3 TEXT -C '/my clones/calc'" in text


def test_a_proof_with_no_failing_test_says_what_it_showed_and_which_stage_did_not_run():
    checks = (Check("challenge", "not_run", "It was not challenged."),)
    proof = Evidence(kind="performance", before="b", command="pytest", shown=("It is 3 times as fast.",), checks=checks)
    text = summary_of(IssueReport(3, "Sums are slow", WorkState.MERGED, commit="c", proof=proof, subject="Cache sums"))
    assert "Cache sums. Proof: It is 3 times as fast.\n  - Challenge: It was not challenged." in text
