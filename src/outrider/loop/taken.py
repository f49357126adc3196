"""Which of a sandbox's changes the base has, by a merge, `promote --only` or a cherry-pick."""

import re

from outrider.base.branches import REMOTE
from outrider.discover.ledger import TRAILER
from outrider.loop.records import Sandbox, Work
from outrider.loop.site import Site
from outrider.loop.tasks.jobs import Halt


def base_tip(site: Site, base: str) -> str:
    """The user's own branch, or the remote's if they have none."""
    return site.refs.branch(base) or site.objects.commit_of(f"refs/remotes/{REMOTE}/{base}")


def unreviewed(site: Site, sandbox: Sandbox) -> list[Work]:
    """The merged changes that the base lacks, oldest first."""
    objects, tip = site.objects, base_tip(site, sandbox.base)
    head = site.refs.branch(sandbox.branch) or objects.commit_of(sandbox.head)
    merged = {
        work.commit: work for work in site.store.all(Work, sandbox) if work.state == "merged" and not work.is_promoted
    }
    if not (merged and head and tip):
        return list(merged.values())
    # A copy has the same message, and each proof names the commit that its test failed at.
    copies = objects.word("log", "--format=%B", f"--grep=^{TRAILER}:", f"{head}..{tip}")
    copied = set(re.findall(r"^Proof: .*? at ([0-9a-f]{12})", copies, re.MULTILINE))
    lacking = [merged[each] for each in objects.between(tip, head) if each in merged]
    return [work for work in lacking if not (work.proof and work.proof.before[:12] in copied)]


def review_cap(site: Site, sandbox: Sandbox) -> Halt | None:
    most = site.settings.loop.max_unreviewed
    if most and len(unreviewed(site, sandbox)) >= most:
        return Halt("max_unreviewed", f"{most} merged changes wait for your review")
    return None
