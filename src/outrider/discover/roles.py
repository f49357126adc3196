"""What a file is for, where that decides a proof. More counts as a test here than in the index."""

import re

from outrider.index.languages import language_of
from outrider.index.roles import Role, role_of

_ALSO_TESTS = re.compile(
    r"^tests?\.\w+$|(^|/)test[_-][^/]*\.(sh|[cm]?[jt]sx?)$|(^|/)(__fixtures__|testutils?)/|^[^/]+/test/.*\.[cm]?[jt]sx?$|\.snap$"
)


def role(path: str) -> Role:
    return "test" if _ALSO_TESTS.search(path) else role_of(path, language_of(path))
