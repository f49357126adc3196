"""Signing commits as the user's own git would.

The loop signs each commit for the sandbox if that takes nobody's help. `promote` signs whatever is still unsigned, at
the terminal, by making copies: a signature is part of a commit.
"""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from outrider.base import git
from outrider.base.branches import refs_of
from outrider.base.text import decode, shorten
from outrider.loop.objects import Objects
from outrider.loop.site import Site

UNATTENDED_SECONDS = 10  # a key that waits for a touch can be told only by that

_NOWHERE_TO_ASK = {"GPG_TTY": "", "DISPLAY": "", "WAYLAND_DISPLAY": "", "SSH_ASKPASS_REQUIRE": "never"}
_SIGNATURE = re.compile(rb"^gpgsig(?:-sha256)? ", re.MULTILINE)
_COMMIT_ID = re.compile(rb"\b[0-9a-f]{40,64}\b")


def user_signs(checkout: Path) -> bool:
    return git.Command(checkout, "config", "--type=bool", "commit.gpgSign").output(allow_status=1).strip() == b"true"


def signed_if_possible(site: Site, commit: str) -> str:
    """A signed copy, or else the commit itself. After one failure, this process does not try again."""
    if site.objects.has_signing_failed or not user_signs(site.checkout):
        return commit
    try:
        return _signed_copy(site.objects, site.checkout, commit, {}, is_attended=False)
    except git.GitError as error:
        site.objects.has_signing_failed = True
        site.say(
            f"Commits can't be signed unattended, so `outrider promote` will sign them: {shorten(str(error), 300)}"
        )
        return commit


def lacks_signatures(site: Site, base: str, head: str) -> bool:
    """Whether a plain `git merge` would bring unsigned commits to a user who signs."""
    return user_signs(site.checkout) and not all(_own_commits(site.objects, base, head).values())


def signed_history(objects: Objects, checkout: Path, base: str, heads: Sequence[str]) -> str:
    """The last of `heads`, with every commit signed that they would bring to the base. It may ask at the terminal."""
    copies: dict[str, str] = {}
    for head in heads:
        for commit, is_signed in _own_commits(objects, base, head).items():
            if commit in copies:
                continue
            if not is_signed or copies.keys() & objects.parents(commit):
                copies[commit] = _signed_copy(objects, checkout, commit, copies, is_attended=True)
    return copies.get(heads[-1], heads[-1])


def _own_commits(objects: Objects, base: str, head: str) -> dict[str, bool]:
    """Whether each is signed, oldest first. What the remote's base or a merged branch has is other people's."""
    known = [f"^{ref}" for ref in refs_of(base) if objects.commit_of(ref)]
    records = objects.git("rev-list", "--header", "--first-parent", "--reverse", head, *known, "--").split(b"\0")[:-1]
    return {decode(record.partition(b"\n")[0]): bool(_SIGNATURE.search(record)) for record in records}


def _signed_copy(objects: Objects, checkout: Path, commit: str, copies: Mapping[str, str], is_attended: bool) -> str:
    """It keeps the tree, author and message. Parents and reverted commits are replaced by their `copies`."""
    header, _, message = objects.git("cat-file", "commit", commit).partition(b"\n\n")
    fields = dict(line.partition(" ")[::2] for line in os.fsdecode(header).split("\n"))
    name, _, rest = fields["author"].partition(" <")
    email, _, date = rest.partition("> ")
    variables = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
    parents = [word for parent in objects.parents(commit) for word in ("-p", copies.get(parent, parent))]
    # The message goes in a file, since ssh-keygen asks for a passphrase only if its input is the terminal.
    with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
        message_file = Path(scratch, "message")
        message_file.write_bytes(
            _COMMIT_ID.sub(lambda id: copies.get(id[0].decode(), id[0].decode()).encode(), message)
        )
        signing = git.Command(
            checkout,
            *("commit-tree", "--gpg-sign", "-F", str(message_file), *parents, fields["tree"]),
            stdin=None if is_attended else b"",
            settings={"i18n.commitEncoding": fields.get("encoding", "UTF-8")},
            variables=variables if is_attended else variables | _NOWHERE_TO_ASK,
            shielded=not is_attended,
        )
        return decode(signing.output(seconds=None if is_attended else UNATTENDED_SECONDS)).strip()
