"""What set-up and tests are given of the user's environment."""

import pytest

from outrider.checks.environment import environment_for


@pytest.mark.parametrize(
    ("line", "mirror"),
    [
        ("registry = http://127.0.0.1:1/npm/", "http://127.0.0.1:1/npm/"),
        ("registry=http://me:s3cret@127.0.0.1:1/", None),
    ],
)
def test_the_users_npm_mirror_is_passed_on_but_no_login(sealed, tmp_path, line, mirror):
    (sealed / "home/.npmrc").write_bytes(f"\ufeff{line}\r\n//127.0.0.1:1/:_authToken=s3cret\r\n".encode())
    found = environment_for(tmp_path, tmp_path, tmp_path / "packages", tmp_path / "caches", ())
    assert (found.get("npm_config_registry"), "s3cret" in str(found)) == (mirror, False)
