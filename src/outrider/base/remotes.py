"""Git's dealings with other repositories. A login from a URL reaches git in its environment, and nothing else."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from outrider.base import git
from outrider.base.text import shorten

_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$GIT_LOGIN_USER" "$GIT_LOGIN_PASSWORD"; }; f"""
_SETTINGS = {"gc.auto": "0", "maintenance.auto": "false", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "120"}


class Login(NamedTuple):
    server: str  # the scheme and host that it is for
    user: str  # it may be a token
    password: str

    def ways(self) -> list[dict[str, str]]:
        """As git's settings. The user's own helpers are off at first, so that none of them stores a token."""
        own = {"credential.helper": "", f"credential.{self.server}.helper": _HELPER}
        return [own] if self.password else [own, {f"credential.{self.server}.username": self.user}]


def trouble_with(
    folder: Path,
    *arguments: str,
    login: Login | None,
    seconds: float,
    far: bool = True,  # else it reaches only this machine's folders
    settings: Mapping[str, str] = {},
    variables: Mapping[str, str] = {},
    should_stop: Callable[[], bool] | None = None,
) -> str:
    """Runs git, and says why it failed; "" if it did not."""
    variables = {**variables, "GIT_ALLOW_PROTOCOL": "file:ssh:https:http:git" if far else "file"}
    if login:
        variables |= {"GIT_LOGIN_USER": login.user, "GIT_LOGIN_PASSWORD": login.password}
    for way in login.ways() if login else [{}]:
        try:
            command = git.Command(
                folder, *arguments, settings={**_SETTINGS, **settings, **way}, variables=variables, shielded=True
            )
            command.output(seconds=seconds, should_stop=should_stop)
            return ""
        except git.GitError as error:
            said = re.sub(r"//[^/@\s]+@", "//", str(error))
        if not re.search(r"Authentication failed|\b40[13]\b", said):
            break
    return shorten(said.replace(login.password or login.user, "***") if login else said, 300)
