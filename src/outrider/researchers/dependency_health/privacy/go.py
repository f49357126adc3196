"""Go's private modules and proxies: by the environment, by `go env -w`, or by the repository's scripts."""

import os
import re
from collections.abc import Iterator

from outrider.researchers.dependency_health.privacy.places import (
    ALL,
    Places,
    Withholding,
    beside_program,
    has_private_index,
    in_config_folders,
    named_by,
)

_PATTERN_VARIABLES = ("GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE")
_IN_A_SCRIPT = re.compile(rf"""\b({"|".join(_PATTERN_VARIABLES)})["']?[ \t:?=]+["']?([\w.*?/,~-]+)""")


def rules(places: Places) -> Iterator[Withholding]:
    for variable, value in os.environ.items():
        yield from (Withholding(variable, names) for names in _setting(variable, value))
    files = [*named_by("GOENV"), *in_config_folders("go", "env"), *named_by("GOROOT", "go.env")]
    yield from places.rules(_env_file, elsewhere=[*files, *beside_program("go", "go.env")])
    for path in sorted({path for variable in _PATTERN_VARIABLES for path in places.index.containing(variable)}):
        for variable, value in _IN_A_SCRIPT.findall(places.index.source(path)):
            yield from (Withholding(path, names) for names in _setting(variable, value))


def _env_file(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        variable, _, value = line.partition("=")
        yield from _setting(variable.strip(), value.strip().strip("\"'"))


def _setting(variable: str, value: str) -> Iterator[str]:
    if variable in _PATTERN_VARIABLES:
        yield from filter(None, (pattern.strip("/ ") for pattern in value.split(",")))
    elif variable == "GOPROXY":
        proxies = [proxy.strip() for proxy in re.split("[,|]", value)]
        addresses = [proxy for proxy in proxies if proxy not in ("", "direct", "off")]
        if has_private_index([address if "://" in address else f"https://{address}" for address in addresses]):
            yield ALL
    elif (variable, value) == ("GOSUMDB", "off"):  # the usual way to keep all names from the checksum database
        yield ALL
