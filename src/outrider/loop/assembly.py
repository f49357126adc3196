"""Making the loop's parts for one repository, each with the others that it uses.

Only those who start or present a run hold the whole. No part is given it.
"""

import threading
from pathlib import Path

from outrider.base import git
from outrider.base.config import settings_for
from outrider.base.config.settings import Settings
from outrider.base.errors import UsageError
from outrider.base.progress import Say
from outrider.base.remotes import Login
from outrider.base.repository import Repository
from outrider.loop.branches import Branches
from outrider.loop.discarding import Discarder
from outrider.loop.promotion import Promoter
from outrider.loop.refs import Refs
from outrider.loop.rejection import Rejecter
from outrider.loop.reporter import Reporter
from outrider.loop.sandbox import Sandboxes
from outrider.loop.signing import Signer
from outrider.loop.store import Store
from outrider.tracker.choice import require_writable, tracker_for
from outrider.tracker.github.issues import GitHubTracker
from outrider.workbench.bench import Workbench
from outrider.workbench.objects import Objects


class Parts:
    def __init__(
        self,
        folder: Path,
        say: Say,
        settings: Settings | None = None,
        login: Login | None = None,
        halt: threading.Event | None = None,
        *,
        internet: bool = True,
    ) -> None:
        """With `settings`, no config is read. Without `internet`, a tracker on a forge is read from its last copy."""
        tree = git.locate(folder)
        if not tree.git_folder:
            raise UsageError(f"{folder.resolve()} is not in a git repository: run this in one.")
        repository, objects = Repository.of(tree), Objects(tree.git_folder)
        settings = settings or settings_for(repository, say)
        signer = Signer(objects, repository.primary, say)

        self.say = say
        self.bench = bench = Workbench(repository, objects, settings, halt or threading.Event(), say)
        self.tracker = tracker = tracker_for(repository, settings.tracker, say, internet=internet)
        self.store = store = Store(repository, tracker.name)
        self.refs = refs = Refs(objects, bench.worktrees, repository.primary, login)
        self.branches = branches = Branches(store, refs, tracker, bench, signer, say)
        self.discarder = Discarder(store, refs, tracker, branches)
        self.sandboxes = Sandboxes(repository, store, refs, branches, self.discarder, tracker.name, say)
        self.promoter = Promoter(store, refs, branches, bench, say)
        self.rejecter = Rejecter(store, refs, tracker, branches)
        self.reporter = Reporter(repository, store, refs, tracker, signer)
        if isinstance(tracker, GitHubTracker):
            tracker.client.halt = bench.halt

    def go_offline(self) -> None:
        """From now on git reaches only remotes in folders. With a tracker on a forge, no work can be done so."""
        require_writable(self.bench.settings.tracker, internet=False)
        self.refs.internet = False
