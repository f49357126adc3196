"""What counts as a secret, and what masking must leave whole."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dummy_secrets import KEY_LINES, PASSWORD, PLACES, PRIVATE_KEY, TOKENS, drawn
from outrider.base.secrets import MASK, masked, masked_value
from outrider.base.text import shorten

ORDINARY = [
    "password = request.form['password']",
    "password=password, token=self.token2",
    "token = tokens[index1]",
    "api_key = os.environ.get('API_KEY2')",
    'if token == "keyword":',
    'parse_query("a=1&token=abcdef") and token = "while_loop"',
    "PWD=/srv/app and OLDPWD=/home/me2",
    'TOKEN = r"[a-z0-9]+"',
    'Token: "#d0d0d0",',
    'token_type = "bearer"',
    'prompt_password = "Enter your password:"',
    '"password": "string",',
    "def sign(private_key: Ed25519PrivateKey, secret: bytes32()):",
    'url = "?token=" + token + "&page=2"',
    "API_TOKEN=${API_TOKEN} PASSWORD=$(cat file) SECRET=<yours>",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "postgres://{user}:{password}@db and https://user:$PASSWORD@host",
    "http://localhost:8080/@scope/name and ssh://git@github.com:22/acme/x",
    "http://localhost:8080... is where it listens",
    "The password is checked, and the token: expires after 3600 seconds.",
    "Basic authentication needs a Bearer token.",
    "see src/auth/token.py:12-40 and secret: config/secrets.yml",
    "tests/test_auth.py::test_password_reset_v2 PASSED",
    "Suite: 120 passed, 3 skipped",
    "Outrider-Issue: 1234567",
    "sk-learn-for-beginners-and-others",
    "test_ParseIPv4AddressWithLeadingZerosAndPort",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "123e4567-e89b-12d3-a456-426614174000",
    f'"integrity": "sha512-{drawn(86)}=="',
    'if text.startswith("-----BEGIN PRIVATE' + ' KEY-----"): parse(text)',
]
SURROUNDINGS = ["{}", "a {} b", '"{}"', "`{}`.", "x={}&y", "line\\n{}\\n", "\x1b[31m{}\x1b[0m", "é İ {}\r\n"]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:4])
def test_a_token_is_masked_wherever_it_stands(token):
    for around in SURROUNDINGS:
        assert masked(around.format(token)) == around.format(MASK)


def test_a_secret_is_known_by_what_stands_around_it_and_only_it_is_masked():
    assert [masked(place.format(secret)) for place, secret in PLACES] == [place.format(MASK) for place, _ in PLACES]


def test_a_token_of_an_unknown_issuer_is_masked():
    assert masked(f"got acme_live_{drawn(40)}.") == f"got {MASK}."


def test_a_password_that_a_test_runner_cut_short_is_masked():
    assert masked(f"assert 'mysql://a:{PASSWORD[:8]}...db/x' == ''") == f"assert 'mysql://a:{MASK}...db/x' == ''"


@pytest.mark.parametrize(
    "text",
    [PRIVATE_KEY, json.dumps(PRIVATE_KEY), PRIVATE_KEY.replace("\n", "\r\nE   "), PRIVATE_KEY.rpartition("\n")[0]],
    ids=["plain", "escaped", "indented", "cut"],
)
def test_no_line_of_a_private_key_is_left(text):
    result = masked(f"before\n{text}\nafter")
    assert not any(line[:16] in result for line in KEY_LINES)
    assert re.fullmatch(r"before\n.*\nafter", result, re.DOTALL)


def test_ordinary_code_and_prose_stay_as_they_are():
    assert list(map(masked, ORDINARY)) == ORDINARY


def test_the_values_of_the_users_secret_variables_are_masked(monkeypatch):
    secret = {"SMTP_PASS": "blue horse!", "SECRET_KEY_BASE": drawn(20), "ACME_APIKEY": "/" + drawn(30)}
    harmless = {"PGPASSWORD": "postgres", "AUTH_DOMAIN": "example.org", "SSH_KEY": "/usr/key", "BYPASS": "a-b-c-d"}
    for name, value in (secret | harmless | {"DATABASE_URL": f"mysql://a:{PASSWORD}@db"}).items():
        monkeypatch.setenv(name, value)
    assert {masked(f"saw {each} there") for each in [*secret.values(), PASSWORD]} == {f"saw {MASK} there"}
    assert masked(text := " ".join(harmless.values())) == text


def test_a_secret_is_masked_before_a_line_is_cut():
    for width in range(10, 60):
        assert "DUMMY" not in shorten(f"mysql://a:{PASSWORD}@database.example.org/shop/and/more", width)


FRAGMENTS = [*"\"'\\\n :=@/,;{}[]é", "://", "password", "TOKEN", "curl -u a:", "Cookie: a=", "a1b2c3d4", MASK]
SECRETS = [*TOKENS, PRIVATE_KEY, *(place.format(secret) for place, secret in PLACES)]
PIECES = st.sampled_from(FRAGMENTS) | st.sampled_from(SECRETS) | st.sampled_from(ORDINARY)
TEXTS = st.lists(PIECES, max_size=12).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "token", "key"]), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(TEXTS)
def test_lines_keep_their_numbers_and_a_second_masking_changes_nothing(text):
    result = masked(text)
    assert result.count("\n") == text.count("\n")
    assert masked(result) == result


@settings(max_examples=300)
@given(TEXTS, st.sampled_from(["AKIA{}", "ghp_{}", "mysql://a:{}@db", "DB_PASSWORD={}"]), TEXTS)
def test_no_text_around_a_secret_saves_it(before, place, after):
    secret = drawn(21).upper()
    assert secret not in masked(f"{before} {place.format(secret)} {after}")


@settings(max_examples=300)
@given(TEXTS)
def test_a_quoted_string_stays_valid(text):
    assert isinstance(json.loads(masked(json.dumps(text))), str)


@given(VALUES)
def test_a_json_value_keeps_its_structure_and_each_string_is_masked(value):
    def each_alone(value):
        if isinstance(value, dict):
            return {key: each_alone(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(each_alone, value))
        return masked(value) if isinstance(value, str) else value

    assert masked_value(value) == each_alone(value)
