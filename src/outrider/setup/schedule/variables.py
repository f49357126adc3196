"""Which of the user's variables a scheduled run gets. A scheduler starts it with next to none."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from outrider.agents.providers.table import CLIS
from outrider.agents.roster import Roster
from outrider.base.config.settings import Settings
from outrider.base.confinement.logins import CREDENTIAL_WORD, without_url_logins
from outrider.base.confinement.variables import inherited
from outrider.base.secrets import masked
from outrider.discover.tuning import PREFIXES

_OUTRIDERS_OWN = "|".join(rf"{prefix}\w+" for prefix in PREFIXES)
_FOR_GIT = r"GIT_(SSH_COMMAND|SSL_\w+|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL))|GNUPGHOME"
_FOR_SERVERS = r"GH_(HOST|CONFIG_DIR|TOKEN|ENTERPRISE_TOKEN)|GITHUB_TOKEN|PGPASSWORD"
_OF_A_TERMINAL = ("TERM", "COLORTERM", "NO_COLOR", "CI")
# Of the variables that an agent or the config names, any other may be a login, whatever it is called.
_PLAIN_SETTING = re.compile(
    r"\w*(_(HOME|DIR|FILE|CONFIG|URL|MODEL|REGION|LOCATION|PROJECT|PROJECT_ID|PROFILE)|_USE_\w+)"
)


class Variables(NamedTuple):
    carried: dict[str, str]
    left_out: list[str]  # they matter, but may hold a secret


def variables_for(settings: Settings, root: Path) -> Variables:
    agents = Roster(settings, root).in_use.values()
    passed = [*settings.confinement.pass_env, *settings.loop.pass_env, *settings.style.pass_env]
    passed += [name for researcher in settings.researchers.values() for name in researcher.pass_env]
    passed += [name for agent in agents for name in agent.settings.pass_env]
    secrets = {settings.notify.webhook_env, *(agent.settings.key_env for agent in agents)}
    general = inherited(own=f"{_OUTRIDERS_OWN}|{_FOR_GIT}|{_FOR_SERVERS}")
    named = inherited([*passed, *secrets], "|".join(agent.home().variables for agent in agents))
    of_this_session = {*_OF_A_TERMINAL, *(name for cli in CLIS.values() for name in cli.session_variables)}
    found = Variables({}, [])
    for name, value in sorted((named | general).items()):
        if name in of_this_session:
            continue
        is_known = name in general or _PLAIN_SETTING.fullmatch(name)
        if name == "PATH" or (is_known and name not in secrets and not _may_be_secret(name, value)):
            found.carried[name] = value
        else:
            found.left_out.append(name)
    if home := found.carried.get("OUTRIDER_HOME"):  # the run starts in another folder
        found.carried["OUTRIDER_HOME"] = os.path.abspath(os.path.expanduser(home))
    return found


def _may_be_secret(name: str, value: str) -> bool:
    has_a_login = without_url_logins(value) != value or (name.lower().endswith("_proxy") and "@" in value)
    return bool(CREDENTIAL_WORD.search(name) or "WEBHOOK" in name.upper()) or has_a_login or masked(value) != value
