"""The QA gate: the `[qa]` checks on a fresh worktree of the sandbox's head."""

from typing import Literal

from msgspec import Struct

from outrider.base.clock import timestamp
from outrider.base.errors import OutriderError
from outrider.base.named_files import write_named
from outrider.base.text import shorten
from outrider.checks.running import Halted
from outrider.loop import sandbox as sandboxes
from outrider.loop.records import Qa, Run, Sandbox
from outrider.loop.site import Site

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


def run_qa(site: Site, sandbox: Sandbox, pass_on_partial: bool) -> Qa:
    head, run = sandboxes.head_of(site, sandbox), site.store.last(Run, sandbox)
    verdict: Literal["PASS", "PARTIAL", "FAIL", "skipped", "error"]
    try:
        checks = _checks(site, head, sandboxes.commands_of(site, sandbox).setup)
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
    write_named(site.repository, DETAILS_FILE, details)
    site.store.update(sandbox, qa=qa)
    if verdict == "skipped" or not promotes:
        site.say(SKIPPED if promotes else FAILED)
    return qa


def gate_record(site: Site, sandbox: Sandbox, qa: Qa) -> dict[str, object]:
    return {
        "verdict": qa.verdict,
        "sandbox_branch": sandbox.branch,
        "sandbox_head_sha": qa.head,
        "qa_verdict_path": str(site.repository.named(DETAILS_FILE)),
        "blocking_findings": qa.blocking,
        "ran_at": qa.ran_at,
    }


def _checks(site: Site, head: str, setup: str) -> list[Check]:
    wanted = dict.fromkeys(site.settings.qa.optional, False) | dict.fromkeys(site.settings.qa.required, True)
    if not wanted:
        return []
    found = []
    with site.worktrees.temporary("qa", head) as worktree:
        if fault := (runner := site.runner(worktree)).set_up(setup):
            raise OutriderError(f"No check could run, since {fault}")
        for command, required in sorted(wanted.items(), key=lambda each: not each[1]):
            site.say(f"QA: `{command}`.")
            ran = runner.check(command)
            reason = ran.fault or f"ended with status {ran.status}" * bool(ran.status)
            outcome: _Outcome = "not_run" if ran.fault else "failed" if ran.status else "passed"
            found.append(
                Check(command, required, outcome, f"{reason}. {ran.withheld}" if ran.withheld else reason, ran.output)
            )
            if changed := worktree.modified():  # a check that repairs the code must not help the next
                worktree.switch(head)
                site.say(f"That check changed {len(changed)} files, which were put back.")
    return found
