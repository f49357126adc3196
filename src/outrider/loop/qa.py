"""The QA gate: the `[qa]` checks on a worktree of the sandbox's head."""

from typing import Literal

from msgspec import Struct

from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.base.named_files import write_named
from outrider.base.progress import Say
from outrider.base.repository import Repository
from outrider.base.text import shorten
from outrider.ecosystems.records import Commands
from outrider.loop.branches import Branches
from outrider.loop.records import Qa, Run, Sandbox
from outrider.loop.store import Store
from outrider.workbench.bench import Workbench
from outrider.workbench.running import Halted, Ran
from outrider.workbench.suite import Suite

DETAILS_FILE, GATE_FILE = "qa-verdict.json", "explore-qa-gate.json"
SKIPPED = "code_health:explore_qa_gate_skipped_no_config"
FAILED = "code_health:explore_qa_gate_failed"

_Outcome = Literal["passed", "failed", "not_run"]


class Check(Struct, frozen=True):
    command: str
    required: bool
    outcome: _Outcome
    reason: str
    output: str


def run_qa(store: Store, branches: Branches, bench: Workbench, say: Say, sandbox: Sandbox, pass_on_partial: bool) -> Qa:
    head, run = branches.head(sandbox), store.last(Run, sandbox)
    verdict: Literal["PASS", "PARTIAL", "FAIL", "skipped", "error"]
    try:
        checks = _checks(bench, say, head, branches.commands_of(sandbox))
        faults = [check for check in checks if check.outcome != "passed"]
        is_failed = any(check.required and check.outcome == "failed" for check in faults)
        verdict = "FAIL" if is_failed else "PARTIAL" if faults else "PASS" if checks else "skipped"
        blocking = [f"`{shorten(check.command, 200)}` {check.reason}" for check in faults]
    except (OutriderError, Halted) as error:
        checks, verdict = [], "error"
        blocking = [shorten(str(error), 600) or "It was stopped: `outrider qa` runs it again."]
    promotes = verdict in ("PASS", "skipped") or (verdict == "PARTIAL" and pass_on_partial)
    qa = Qa(verdict, head, timestamp(), run.key if run else "", promotes, tuple(blocking))
    details = {"verdict": verdict, "sandbox_head_sha": head, "ran_at": qa.ran_at, "checks": checks}
    write_named(bench.repository, DETAILS_FILE, details)
    store.update(sandbox, qa=qa)
    if verdict == "skipped" or not promotes:
        say(SKIPPED if promotes else FAILED)
    return qa


def qa_obstacle(sandbox: Sandbox, last_run: Run | None, head: str) -> str:
    """Why QA holds a promotion back; "" if it does not."""
    qa = sandbox.qa
    if qa and not qa.promotes:
        return f"The sandbox's QA verdict is {qa.verdict}: mend that and run `outrider qa`, or discard it."
    is_stale = qa and qa.head != head and qa.verdict != "skipped"
    if is_stale or (not qa and last_run and last_run.options.qa_gate):
        return "The QA verdict is stale, as QA has not seen the sandbox's head: run `outrider qa`."
    return ""


def gate_record(repository: Repository, sandbox: Sandbox, qa: Qa) -> dict[str, object]:
    return {
        "verdict": qa.verdict,
        "sandbox_branch": sandbox.branch,
        "sandbox_head_sha": qa.head,
        "qa_verdict_path": str(repository.named(DETAILS_FILE)),
        "blocking_findings": qa.blocking,
        "ran_at": qa.ran_at,
    }


def _checks(bench: Workbench, say: Say, head: str, commands: Commands) -> list[Check]:
    wanted = dict.fromkeys(bench.settings.qa.optional, False) | dict.fromkeys(bench.settings.qa.required, True)
    if not wanted:
        return []
    found = []
    with Suite(bench, commands, head) as suite:
        if failure := suite.prepare(head):
            raise OutriderError(f"No check could run, since {failure.why}")
        runner, worktree = suite.runner, suite.lend(head)
        suite.slot.copy_built(head)
        for command, required in sorted(wanted.items(), key=lambda check: not check[1]):
            say(f"QA: `{command}`.")
            ran = runner.check(command)
            found.append(_check_of(command, required, ran))
            if changed := worktree.modified():  # a check that repairs the code must not help the next
                worktree.fill(head)
                say(f"That check changed {len(changed)} files, which were put back.")
    return found


def _check_of(command: str, required: bool, ran: Ran) -> Check:
    if not ran.fault and not ran.status:
        return Check(command, required, "passed", "", ran.output)
    reason = ran.fault or f"ended with status {ran.status}"
    if ran.withheld:
        reason += f". {ran.withheld}"
    return Check(command, required, "not_run" if ran.fault else "failed", reason, ran.output)
