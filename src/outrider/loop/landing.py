"""The end of an issue's work: its gated commit reaches the sandbox's branch, it is given up, or it has to ask."""

from dataclasses import dataclass

from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.errors import GuardError
from outrider.base.progress import Say
from outrider.base.text import shorten
from outrider.loop import state
from outrider.loop.backlog import Backlog
from outrider.loop.branches import Branches
from outrider.loop.kinds import misfit
from outrider.loop.pull_requests import PullRequests
from outrider.loop.records import Run, Sandbox, Work
from outrider.loop.refs import Refs, work_ref
from outrider.loop.statuses import WorkState
from outrider.loop.store import Store
from outrider.loop.tasks.jobs import Result
from outrider.tracker.base import Tracker
from outrider.tracker.questions import question_lines
from outrider.tracker.records import Question, Setback


@dataclass(frozen=True)
class Landing:
    store: Store
    refs: Refs
    tracker: Tracker
    branches: Branches
    say: Say
    run: Run
    sandbox: Sandbox

    def land(self, work: Work, result: Result) -> Work:
        """The work stays at the merge if the commit can't land as it is."""
        if not self.refs.objects.still_has([result.commit]):  # git has pruned it since a crash
            return work
        head = self.branches.present_head(self.sandbox)
        if self.refs.objects.has(head, result.commit):
            return self._closed(replace(work, commit=result.commit, proof=result.proof))
        if (settled := self.reconciled(work, head)).state != WorkState.MERGE:
            return settled
        objects, commit = self.refs.objects, result.commit
        parent = objects.parents(commit)[0]
        if not self.may_land(work) or objects.tree_of(head) != objects.tree_of(parent):  # it is gated again
            return work
        if head != parent:  # the commit ahead of it has landed signed, or by a pull request
            commit = objects.commit(objects.tree_of(commit), [head], objects.message(commit))
        commit = self.branches.signer.signed_if_possible(commit)
        if pull_requests := self.branches.pull_requests(self.sandbox):
            return self._by_pull_request(pull_requests, replace(work, proof=result.proof), commit)
        self.store.update(work, commit=commit, proof=result.proof)
        try:
            self.branches.advance(self.sandbox, commit)
        except GuardError:
            self.store.put(work)
            raise
        return self._closed(replace(work, commit=commit, proof=result.proof))

    def may_land(self, work: Work) -> bool:
        """Its issue may have been changed or closed meanwhile."""
        self.tracker.refresh(work.issue)
        backlog = Backlog(self.tracker, self.store, self.refs, self.sandbox)
        issue = backlog.issues[work.issue]
        if obstacle := backlog.obstacle(issue) or misfit(work, issue, self.run):
            self.say(f"Issue {work.issue} is not merged, as {obstacle}.")
        return not obstacle

    def reconciled(self, work: Work, head: str) -> Work:
        """Git owns merges: a crash may have come between the branch's move and its record, or a person's merge."""
        if work.state != WorkState.MERGE:
            return work
        if work.commit and self.refs.objects.has(head, work.commit):
            return self.store.put(self._closed(work))
        pull_requests = self.branches.pull_requests(self.sandbox)
        if not pull_requests or not work.pr:
            return work
        pull = pull_requests.pulls.get(work.pr)
        if pull.state == "open":
            return work
        if pull.merged_at and pull.base.ref == self.sandbox.branch:
            landed = pull_requests.landed(pull)
            return self.store.put(self._closed(replace(work, commit=landed.commit, pr=landed.pr)))
        pull_requests.withdraw(pull)
        setback = Setback("abandoned", f"Its pull request, {pull.html_url}, was closed.")
        self.report_setback(work, setback)
        return self.store.put(state.given_up(work, WorkState.ABANDONED, setback).work)

    def report_setback(self, work: Work, setback: Setback) -> None:
        if self.tracker.issue(work.issue).text_hash == work.text_hash:
            self.tracker.set_back(work.issue, setback)
        self.say(f"Issue {work.issue} is given up ({setback.outcome}).")

    def put_the_question(self, work: Work, task: str, question: str) -> None:
        asked = self.tracker.ask(work.issue, Question(f"{self.sandbox.key} {task}", shorten(question, 2000)))
        if asked.open_question:
            self.say(f"Issue {work.issue} waits for your answer.")
            for line in question_lines(work.issue, asked.open_question):
                self.say(line)

    def _by_pull_request(self, pull_requests: PullRequests, work: Work, commit: str) -> Work:
        self.refs.require_next(self.sandbox, commit)
        self.store.update(work, pr=0)  # its earlier one may now be closed, which is then no one's verdict
        pull = pull_requests.propose(commit, str(work.issue), work.issue)
        self.store.update(work, pr=pull.number, proof=work.proof)
        landed = pull_requests.merge(pull)
        return self._closed(replace(work, commit=landed.commit, pr=landed.pr))

    def _closed(self, work: Work) -> Work:
        self.tracker.close(work.issue, commit=work.commit, pr=work.pr)
        self.refs.drop(work_ref(work.issue))
        way = f", by pull request {work.pr}" if work.pr else ""
        self.say(f"Issue {work.issue} is merged as {work.commit[:12]}{way}: {work.title}")
        return state.merged(replace(work, merged_in=self.run.key), timestamp())
