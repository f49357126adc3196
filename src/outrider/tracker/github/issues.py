"""The GitHub tracker. GitHub owns the issues; `state.db` has a copy, so that reading them asks no server."""

import hashlib
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from outrider.base.clock import timestamp
from outrider.base.config.settings import TrackerSettings
from outrider.base.errors import OutriderError, UsageError
from outrider.base.repository import Repository
from outrider.base.secrets import masked
from outrider.base.state import reading, transaction
from outrider.tracker.base import Tracker, Unreachable
from outrider.tracker.github.client import Client, Refused
from outrider.tracker.github.notes import Notes, as_written, news, silenced, split, with_notes
from outrider.tracker.records import (
    AUTO_IMPLEMENT,
    OPERATOR,
    OUTRIDER,
    Draft,
    Issue,
    Origin,
    with_changes_masked,
    without_secrets,
)

_COLOURS = {"origin:self": "8250df", AUTO_IMPLEMENT: "1a7f37", "explore": "0969da"}
_OVERLAP = timedelta(minutes=2)  # GitHub's lists lag behind its writes
_MOST_UNLISTED = 50
_ACTIONS = "github-actions[bot]"


class _User(Struct):
    login: str


class _Label(Struct):
    name: str


class _Comment(Struct):
    user: _User | None
    body: str | None = None


class _Issue(Struct):
    number: int
    title: str
    state: Literal["open", "closed"]
    user: _User | None
    labels: list[_Label | str]
    comments: int
    created_at: datetime
    updated_at: str
    closed_at: datetime | None
    html_url: str
    body: str | None = None
    state_reason: str | None = None
    pull_request: Any = None


class _Access(Struct):
    permission: str


class GitHubTracker(Tracker):
    def __init__(
        self, repository: Repository, settings: TrackerSettings, warn: Callable[[str], None], internet: bool = True
    ) -> None:
        super().__init__(repository, settings, warn)
        self.client = Client(repository.primary, settings, warn, internet)
        self.name = f"{self.client.host}/{self.client.repository}".lower()
        self._writers: dict[str, bool] = {}
        self._labels: set[str] = set()
        self._unanswered: set[str] = set()  # the keys of creations
        self._highest = 0  # of the numbers listed, which pull requests share

    def trusts(self, author: str) -> bool:
        if super().trusts(author):
            return True
        if not self.client.internet:
            return False
        if author not in self._writers:
            try:
                access = self.client.ask("GET", f"collaborators/{quote(author[1:])}/permission", _Access)
                self._writers[author] = access.permission in ("admin", "write")
            except Refused:
                self._writers[author] = False
        return self._writers[author]

    def refresh(self, number: int = 0, whole: bool = False) -> None:
        if not self.client.internet and not whole:
            return  # the last copy must do
        if number:
            self._refresh_one(number)
            return
        with reading(self.repository) as db:
            copied = db.execute("SELECT as_of FROM copies WHERE tracker = ?", (self.name,)).fetchone()
        since = {"since": copied[0]} if copied and not whole else {}
        began, listed = None, set[int]()
        # In this order, an issue that changes meanwhile pushes no other off its page.
        for page, headers in self.client.pages("issues", _Issue, state="all", sort="created", direction="asc", **since):
            began = began or (parsedate_to_datetime(headers["Date"]) if "Date" in headers else datetime.now(UTC))
            self._take_in([issue for issue in page if not issue.pull_request], whole)
            listed.update(issue.number for issue in page)
        self._highest = max([self._highest, *listed])
        for issue in self.issues() if whole else ():  # no list tells of a deletion
            if issue.url and issue.number not in listed:
                self._refresh_one(issue.number)
        assert began
        as_of = f"{began - _OVERLAP:%Y-%m-%dT%H:%M:%SZ}"
        with transaction(self.repository) as db:
            db.execute("INSERT OR REPLACE INTO copies VALUES (?, ?)", (self.name, as_of))

    def create(self, draft: Draft, key: str | None = None) -> Issue:
        draft.check()
        draft = without_secrets(draft)
        if draft.author not in (OPERATOR, OUTRIDER):
            raise UsageError("On GitHub an issue's author is whoever gh is logged in as: leave --author out.")
        key = hashlib.sha256((key or uuid.uuid4().hex).encode()).hexdigest()[:20]
        if known := self._made_with(key):
            return known
        is_own = draft.author == OUTRIDER
        title, text = (silenced(part) if is_own else part for part in (draft.title, draft.body))
        fields = {"title": title, "body": with_notes(text, Notes(key, is_own, draft.origin))}
        self._provide(draft.labels)
        try:
            try:
                made = self.client.ask("POST", "issues", _Issue, fields | {"labels": draft.labels})
            except Refused as error:
                if not draft.labels or error.status not in (403, 422):
                    raise
                made = self.client.ask("POST", "issues", _Issue, fields)
                self._warn(f"Issue {made.number} has no labels, since GitHub refused them ({error.said}).")
        except Unreachable as error:
            self._unanswered.add(key)
            self.client.pause(1)
            if error.until or not (known := self._made_with(key)):
                raise
            return known
        self._take_in([made])
        return self.issue(made.number)

    def adopt(self, number: int, labels: tuple[str, ...], origin: Origin) -> Issue:
        """It gets `auto-implement`, since only issues with that label have their comments searched for notes."""
        return super().adopt(number, (*labels, AUTO_IMPLEMENT), origin)

    def _change(self, number: int, changed: Callable[[Issue], Issue]) -> Issue:
        self._refresh_one(number)
        old, path = self.issue(number), f"issues/{number}"
        new = with_changes_masked(old, changed(old))
        if not old.url:  # it is gone from GitHub
            if new.state == "open":
                raise UsageError(f"Issue {number} is no longer in {self.client.repository}: add a new one.")
            return self._kept(new)
        if fields := self._fields(old, new):
            self.client.ask("PATCH", path, _Issue, fields)
        if labels := tuple(label for label in new.labels if label not in old.labels):
            self._provide(labels)
            self._add(number, "labels", {"labels": labels})
        for label in old.labels:
            if label not in new.labels:
                self._remove_label(number, label)
        is_news = (notes := Notes.of(new)) != replace(Notes.of(old), is_closed=notes.is_closed)
        if is_news and not self._has(number, notes):
            self._add(number, "comments", {"body": with_notes(news(old, new), notes)})
        return self._kept(new)

    def _add(self, number: int, things: str, body: object) -> None:
        """One issue that is locked must not hold up the others."""
        try:
            self.client.ask("POST", f"issues/{number}/{things}", object, body)
        except Refused as error:
            self._warn(f"GitHub takes no {things} on issue {number} ({error.said}).")

    def _remove_label(self, number: int, label: str) -> None:
        try:
            self.client.ask("DELETE", f"issues/{number}/labels/{quote(label, safe='')}", object)
        except Refused as error:
            self._warn(f"GitHub keeps the label {label} on issue {number} ({error.said}).")

    def _fields(self, old: Issue, new: Issue) -> dict[str, str]:
        fields: dict[str, str] = {}
        if new.text_hash != old.text_hash:
            new.check()
            _, notes = split(as_written(self.client.ask("GET", f"issues/{old.number}", _Issue).body))
            body = with_notes(new.body, notes) if notes and self.trusts(old.author) else new.body
            if new.title != old.title:
                fields["title"] = new.title
            if new.body != old.body:
                fields["body"] = body
        if new.state != old.state:
            why_closed = "completed" if new.commit else "not_planned"
            fields |= {"state": new.state, "state_reason": "reopened" if new.state == "open" else why_closed}
        return fields

    def _kept(self, issue: Issue) -> Issue:
        with transaction(self.repository) as db:
            return self._store(db, issue)

    def _made_with(self, key: str) -> Issue | None:
        self.refresh()
        if key in self._unanswered:
            self._take_in_unlisted()
        with reading(self.repository) as db:
            return next(iter(self._select(db, "key = ?", key)), None)

    def _take_in_unlisted(self) -> None:
        """A new issue can be asked for by its number before any list has it."""
        last = max([self._highest, *(issue.number for issue in self.issues())])
        for number in range(last + 1, last + 1 + _MOST_UNLISTED):
            try:
                found = self.client.ask("GET", f"issues/{number}", _Issue)
            except Refused as error:
                if error.status != 410:
                    return
            else:
                if self._is_here(found) and not found.pull_request:
                    self._take_in([found])

    def _is_here(self, found: _Issue) -> bool:
        """A move to another repository is followed, and so is a renaming of this one."""
        return found.html_url.lower().startswith(f"{self._web_address}/")

    def _provide(self, labels: tuple[str, ...]) -> None:
        """One that exists is refused, and one that can't be made stops nothing."""
        for name in sorted((_COLOURS.keys() & labels) - self._labels):
            self._labels.add(name)
            with suppress(OutriderError):
                self.client.ask("POST", "labels", object, {"name": name, "color": _COLOURS[name]})

    def _refresh_one(self, number: int) -> None:
        with reading(self.repository) as db:
            known = next(iter(self._select(db, "number = ?", number)), None)
        try:
            found = self.client.ask("GET", f"issues/{number}", _Issue)
        except Refused as error:
            if error.status not in (404, 410):
                raise
            self.client.ask("GET", "", object)  # it answers 404 to a lost right too
        else:
            if self._is_here(found):
                self._take_in([] if found.pull_request else [found])
                return
        if known:
            reason = known.close_reason or "it was deleted, or moved to another repository"
            self._kept(replace(known, state="closed", close_reason=reason, url=""))

    def _take_in(self, found: list[_Issue], whole: bool = False) -> None:
        with reading(self.repository) as db:
            numbers = [issue.number for issue in found]
            stored = self._select(db, f"number IN ({', '.join('?' * len(found))})", *numbers)
            known = {issue.number: issue for issue in stored}
        copies = [self._copy_of(issue, known.get(issue.number), whole) for issue in found]
        with transaction(self.repository) as db:
            for issue, key in copies:
                if not (old := known.get(issue.number)) or old.updated_at <= issue.updated_at:
                    self._store(db, issue, key)

    def _copy_of(self, found: _Issue, old: Issue | None, whole: bool) -> tuple[Issue, str | None]:
        author = self._name_of(found.user)
        body, first = split(text := as_written(found.body))
        if first and not self.trusts(author):
            body, first = text, None
        issue = Issue(
            title=masked(as_written(found.title)),  # so that an approval is of the text that agents get
            body=masked(body),
            labels=tuple((label if isinstance(label, str) else label.name).lower() for label in found.labels),
            author=OUTRIDER if author == OPERATOR and first and first.is_own else author,
            number=found.number,
            state=found.state,
            created_at=timestamp(found.created_at),
            closed_at=timestamp(found.closed_at) if found.closed_at else None,
            close_reason=(found.state_reason or "").replace("_", " ") if found.state == "closed" else "",
            url=found.html_url,
            updated_at=found.updated_at,
        )
        if old:  # GitHub may have refused the comment that had them
            issue = issue.with_exchange(old.question, old.decisions)
        notes = Notes.of(old) if old and old.origin else first or (old and Notes.of(old))
        has_changed = whole or not old or old.updated_at != found.updated_at
        if has_changed and found.comments and (first or AUTO_IMPLEMENT in issue.labels):
            notes = self._last_notes(found.number) or notes
        return notes.applied(issue) if notes else issue, first.key if first else None

    def _last_notes(self, number: int) -> Notes | None:
        for comment in self.client.listed(f"issues/{number}/comments", _Comment)[::-1]:
            if (notes := split(as_written(comment.body))[1]) and self.trusts(self._name_of(comment.user)):
                return notes
        return None

    def _has(self, number: int, notes: Notes) -> bool:
        """An earlier try may have posted them."""
        return self._last_notes(number) == split(with_notes("", notes))[1]

    def _name_of(self, user: _User | None) -> str:
        """The @ keeps a stranger whose login is "operator" from passing for the operator."""
        login = user.login if user else "ghost"
        return OPERATOR if login.lower() == self._login.lower() else f"@{login}"

    @cached_property
    def _login(self) -> str:
        try:
            return self.client.ask("GET", "/user", _User).login
        except Refused:  # a workflow's token belongs to no user
            return _ACTIONS

    @cached_property
    def _web_address(self) -> str:
        return str(self.client.ask("GET", "", dict).get("html_url")).lower()
