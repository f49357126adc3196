"""The variables that a program inherits: known harmless ones, the toolchains', proxies, certificates, and its own."""

import os
import re
from collections.abc import Collection

from outrider.base.confinement.logins import CREDENTIAL_WORD, without_url_logins

DATABASE_VARIABLE = "OUTRIDER_DATABASE_URL"
DATABASE_LOGIN = (DATABASE_VARIABLE, "PGPASSWORD")
LIST_VARIABLE = "OUTRIDER_FLEET_LIST"  # names a fleet's list, whose URLs may hold logins

_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|COLORTERM|NO_COLOR|LANG|LANGUAGE|LC_[A-Z]+|LOCALE_ARCHIVE|TZ|TZDIR|CI"
    r"|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|XDG_(CONFIG|DATA)_DIRS|SOURCE_DATE_EPOCH|OUTRIDER_AGENTS|(?i:no_proxy)"
    r"|SSL_CERT_(FILE|DIR)|NIX_SSL_CERT_FILE|(CURL|REQUESTS|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CA(INFO|PATH)"
)
_PROXY = re.compile(r"(?i:(https?|all|ftp)_proxy)")
_TOOLCHAIN = re.compile(
    r"PYTHON[A-Z]+|(PIP|UV|POETRY|PDM|PYENV|CONDA|MAMBA|PYTEST)_\w+|VIRTUAL_ENV|DJANGO_SETTINGS_MODULE"
    r"|NODE_(PATH|OPTIONS|ENV|USE_ENV_PROXY|USE_SYSTEM_CA)|(?i:p?npm_config_\w+)|(YARN|COREPACK|NVM|FNM)_\w+"
    r"|(PNPM|VOLTA)_HOME|BUN_INSTALL|PLAYWRIGHT_BROWSERS_PATH"
    r"|GO(ROOT|PATH|BIN|FLAGS|PROXY|NOPROXY|PRIVATE|SUMDB|NOSUMDB|INSECURE|TOOLCHAIN|MODCACHE|CACHE|ENV|EXPERIMENT|DEBUG"
    r"|OS|ARCH|AMD64|MAXPROCS|111MODULE)|CGO_\w+|(CARGO|RUSTUP)_\w+|RUST(C|C_WRAPPER|FLAGS|DOCFLAGS|_BACKTRACE|_MIN_STACK)"
    r"|(JAVA|JDK|MAVEN|M2|GRADLE|GRADLE_USER|ANDROID|CUDA)_HOME|(JAVA|MAVEN|GRADLE)_OPTS|JAVA_TOOL_OPTIONS|DOTNET_ROOT"
    r"|(SDKMAN|ASDF|MISE|RBENV)_\w*(DIR|ROOT|VERSION)|GEM_(HOME|PATH)|RUBY(LIB|OPT)|BUNDLE_(PATH|GEMFILE|WITHOUT)"
    r"|CC|CXX|AR|LD|(C|CXX|CPP|LD|MAKE)FLAGS|(LD_|DYLD_)?LIBRARY_PATH|CPATH|(C|CPLUS)_INCLUDE_PATH|PKG_CONFIG_PATH"
    r"|CMAKE_\w+|SDKROOT|DEVELOPER_DIR|MACOSX_DEPLOYMENT_TARGET|HOMEBREW_(PREFIX|CELLAR)|NIX_(LD|CC|CFLAGS|LDFLAGS)\w*"
    r"|(OMP|OPENBLAS|MKL)_\w+"
)
_PUBLIC_KEYS = ("COREPACK_INTEGRITY_KEYS",)
# As in JAVA_OPTS=-Dhttp.proxyPassword=…, or PYTEST_ADDOPTS=--db-password …
_LOGIN_OPTION = re.compile(r"(?i)(?:password|passwd|token|secret)\w*=|key=|--[\w-]*(?:password|token|secret|key) ")


def inherited(passed: Collection[str] = (), own: str = "", network: bool = True) -> dict[str, str]:
    """`passed` are named in the config, and `own` is a pattern for an agent's. Both keep their logins."""
    found = {}
    for name, value in os.environ.items():
        if name in passed or re.fullmatch(own, name) or _HARMLESS.fullmatch(name):
            found[name] = value
        elif _PROXY.fullmatch(name):
            if network:
                found[name] = value
        elif _TOOLCHAIN.fullmatch(name) and not _is_a_login(name, value):
            found[name] = without_url_logins(value)
    return found


def _is_a_login(name: str, value: str) -> bool:
    return name not in _PUBLIC_KEYS and bool(CREDENTIAL_WORD.search(name) or _LOGIN_OPTION.search(value))
