"""Signing commits as the user's own git would.

The loop signs each commit for the sandbox if that takes nobody's help. `promote` signs whatever is still unsigned, at
the terminal, by making copies: a signature is part of a commit.
"""

import os
import re
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from outrider.base import git
from outrider.base.branches import refs_of
from outrider.base.progress import Say
from outrider.base.text import decode, shorten
from outrider.workbench.objects import Objects

UNATTENDED_SECONDS = 10  # a key that waits for a touch can be told only by that

_NOWHERE_TO_ASK = {"GPG_TTY": "", "DISPLAY": "", "WAYLAND_DISPLAY": "", "SSH_ASKPASS_REQUIRE": "never"}
_SIGNATURE = re.compile(rb"^gpgsig(?:-sha256)? ", re.MULTILINE)
_COMMIT_ID = re.compile(rb"\b[0-9a-f]{40,64}\b")


class Signer:
    def __init__(self, objects: Objects, checkout: Path, say: Say) -> None:
        self._objects, self._checkout, self._say = objects, checkout, say
        self._has_failed = False  # unattended, so that it is not worth waiting for again

    def signed_if_possible(self, commit: str) -> str:
        """A signed copy, or else the commit itself. After one failure, it does not try again."""
        if self._has_failed or not self._user_signs:
            return commit
        try:
            return self._signed_copy(commit, {}, is_attended=False)
        except git.GitError as error:
            self._has_failed = True
            self._say(
                f"Commits can't be signed unattended, so `outrider promote` signs them ({shorten(str(error), 300)})."
            )
            return commit

    def lacks_signatures(self, base: str, head: str) -> bool:
        """Whether a plain `git merge` would bring unsigned commits to a user who signs."""
        return self._user_signs and not all(self._new_commits(base, head).values())

    def signed_history(self, base: str, head: str, is_attended: bool) -> str:
        """`head`, or for a user who signs its copy in which every commit is signed that is new to the base."""
        if not self._user_signs:
            return head
        copies: dict[str, str] = {}
        for commit, is_signed in self._new_commits(base, head).items():
            if not is_signed or copies.keys() & self._objects.parents(commit):
                copies[commit] = self._signed_copy(commit, copies, is_attended)
        return copies.get(head, head)

    @cached_property
    def _user_signs(self) -> bool:
        asked = git.Command(self._checkout, "config", "--type=bool", "commit.gpgSign", shielded=True)
        return asked.output(allow_status=1).strip() == b"true"

    def _new_commits(self, base: str, head: str) -> dict[str, bool]:
        """Whether each is signed, parents first. What the remote's base has is published, and must stay as it is."""
        known = [f"^{ref}" for ref in refs_of(base) if self._objects.commit_of(ref)]
        records = self._objects.git("rev-list", "--header", "--topo-order", "--reverse", head, *known, "--").split(
            b"\0"
        )
        return {decode(record.partition(b"\n")[0]): bool(_SIGNATURE.search(record)) for record in records[:-1]}

    def _signed_copy(self, commit: str, copies: Mapping[str, str], is_attended: bool) -> str:
        """It keeps the tree, author and message. Parents and reverted commits are replaced by their `copies`."""
        header, _, message = self._objects.git("cat-file", "commit", commit).partition(b"\n\n")
        message = _COMMIT_ID.sub(lambda named: copies.get(named[0].decode(), named[0].decode()).encode(), message)
        fields = dict(line.partition(" ")[::2] for line in os.fsdecode(header).split("\n"))
        name, _, rest = fields["author"].partition(" <")
        email, _, date = rest.partition("> ")
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
        parents = [word for parent in self._objects.parents(commit) for word in ("-p", copies.get(parent, parent))]
        # The message goes in a file, since ssh-keygen asks for a passphrase only if its input is the terminal.
        with tempfile.TemporaryDirectory(prefix="outrider-") as scratch:
            (message_file := Path(scratch, "message")).write_bytes(message)
            signing = git.Command(
                self._checkout,
                *("commit-tree", "--gpg-sign", "-F", str(message_file), *parents, fields["tree"]),
                stdin=None if is_attended else b"",
                settings={"i18n.commitEncoding": fields.get("encoding", "UTF-8")},
                variables=author if is_attended else author | _NOWHERE_TO_ASK,
                shielded=not is_attended,
            )
            return decode(signing.output(seconds=None if is_attended else UNATTENDED_SECONDS)).strip()
