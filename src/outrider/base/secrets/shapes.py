"""Telling a secret by its own shape: an issuer's prefix, a private key, a login in a URL or a header.

Every pattern takes linear time: what it scans without a bound, it either consumes or ends at the next possible match.
A pattern is compiled only once a text has one of its cues, which keeps `find` quick to start.
"""

import re
from collections.abc import Iterator

from outrider.base.patterns import lazy

Span = tuple[int, int]

# A word also starts after an escape that ends in a letter or digit: `\n` in a quoted string, `%3D`, or a colour.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\[\dm)|(?<=[\[;]\d\dm)"
_WORD_START = rf"(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE})"

# The prefixes that issuers give their tokens, and what follows them.
_TOKENS = {
    "AKIA ASIA ABIA ACCA": r"[A-Z0-9]{16,}",  # AWS
    "ABSK bedrock-api-key-": r"[A-Za-z0-9+/=]{100,}",  # Bedrock
    "LTAI": r"[A-Za-z0-9]{20,}",  # Alibaba
    "AIza GOCSPX- ya29.": r"[\w-]{24,}",  # Google
    "ghp_ gho_ ghu_ ghs_ ghr_": r"[A-Za-z0-9]{20,}",  # GitHub
    "github_pat_": r"\w{20,}",
    "glpat- glptt- gldt- glrt- glcbt- gloas- glagent- glft- glffct- glimt- glsoat-": r"[\w-]{16,}(?:\.[\w-]+)*",
    "GR1348941": r"[\w-]{20,}",  # these two are GitLab's
    "ATATT3 ATCTT3": r"[\w=-]{50,}",  # Atlassian
    "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-1- xapp-2-": r"[\w-]{10,}",  # Slack
    "sk-": r"(?=[\w-]{0,60}?(?:[A-Z]|[a-z0-9]{16}))[\w-]{20,}",  # OpenAI, Anthropic; and not sk-learn-for-beginners
    "gsk_ xai- pplx- r8_ hf_": r"[A-Za-z0-9]{30,}",  # Groq, xAI, Perplexity, Replicate, Hugging Face
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": r"[A-Za-z0-9]{10,}",  # Stripe
    "shpat_ shpca_ shppa_ shpss_": r"[A-Fa-f0-9]{32,}",  # Shopify
    "sq0atp- sq0csp-": r"[\w-]{22,}",  # Square
    "npm_ rubygems_ CLOJARS_ AKCp": r"[A-Za-z0-9]{30,}",  # package registries
    "pypi-AgE": r"[\w-]{30,}",
    "dckr_pat_": r"[\w-]{20,}",  # Docker
    "dop_v1_ doo_v1_ dor_v1_ sbp_ pul-": r"[a-f0-9]{40,}",  # DigitalOcean, Supabase, Pulumi
    "dapi": r"[a-f0-9]{32,}",  # Databricks
    "hvs. hvb. dp.pt. dp.st.": r"(?=[\w.-]{0,40}\d)[\w.-]{40,}",  # Vault, Doppler
    "HRKU- fo1_ fm2_ tskey- sha256~": r"[\w+/=-]{30,}",  # Heroku, Fly, Tailscale, OpenShift
    "pscale_tkn_ pscale_pw_ pscale_oauth_ dt0c01. sgp_": r"[\w.=-]{32,}",  # PlanetScale, Dynatrace, Sourcegraph
    "glsa_ glc_ sntrys_ sntryu_ ops_eyJ": r"(?=[\w+/=]{0,40}\d)[\w+/=]{32,}",  # Grafana, Sentry, 1Password
    "lin_api_ ntn_ PMAK- NRAK- xkeysib-": r"[A-Za-z0-9-]{27,}",  # Linear, Notion, Postman, New Relic, Brevo
    "SK": r"[a-f0-9]{32}\b",  # Twilio
    "SG.": r"[\w-]{20,24}\.[\w-]{30,}",  # SendGrid
    "AGE-SECRET-KEY-1": r"[A-Z0-9]{50,}",
}

_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:(?!-----)[^(){};])*+-----END [A-Z ]{0,50}-----"  # with no code in between, as a parser of keys has
    r"|(?:(?:(?!-----).){0,100}?[A-Za-z0-9+/=]{16,}+)+)"  # or its lines, as far as they go
)
_WEB_TOKEN = rf"(?:(?<![\w-])|{_AFTER_ESCAPE})" + r"(?P<secret>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+)"
_ESCAPE = r"\\[^\s\"']"  # taken whole, so that a mask leaves a quoted string valid
_IN_URL = rf"(?:[^\s/\\\"'`<>]|{_ESCAPE})"
_IN_WORD = rf"(?:[^\s\\\"'`]|{_ESCAPE})"
# A placeholder, or a port.
_NO_PASSWORD = r"(?![$%]?[{(]|\[\^|(?:\$[A-Z_]+|\*+|%s|(?i:pass|passwd|password|token|x+))[@\s\"']|\d+/)"
_URL_PASSWORD = rf"://[^\s:/\"'`\[]{{0,80}}:{_NO_PASSWORD}(?P<secret>{_IN_URL}+|[\w+=/#!$%^&*?~-]{{1,100}})@"
# A test runner cuts a long value short, so that its `@` is gone.
_CUT_URL_PASSWORD = r"://[\w.%-]{0,80}:(?!\d+\.)(?P<secret>[\w%!*+=~-]{3,100})(?:\.\.\.|…)"
# An issuer that the table lacks: a short prefix, and a long word whose letters and digits are mixed as by chance.
_AS_IF_BY_CHANCE = (
    r"(?=[a-zA-Z]{0,40}\d)(?=(?:[a-z0-9]{0,20}[A-Z]){5})(?=(?:[A-Z0-9]{0,20}[a-z]){5})"
    r"(?!(?>[A-Za-z0-9]{0,12}?[A-Z][a-z]{3}){3})"  # and are no words in camel case
)
_LONG_WORD = lazy(r"[_-][A-Za-z0-9]{28}")  # its cue
_UNLISTED_TOKEN = lazy(
    rf"(?:(?<![\w/+\\-])|{_AFTER_ESCAPE})(?P<secret>(?:[a-z]{{2,12}}[_-]){{1,3}}{_AS_IF_BY_CHANCE}"
    r"[A-Za-z0-9]{28}[\w-]*)"
)
_RANDOM = r"(?=[\w.~+/=-]{0,60}\d)[\w.~+/=-]{16,}"


def _token(prefixes: list[str], rest: str) -> str:
    return f"{_WORD_START}(?P<secret>(?:{'|'.join(map(re.escape, prefixes))}){rest})"


# Each pattern comes with its cues, and has the secret as its group `secret`.
_SOURCES = [
    *((prefixes.split(), _token(prefixes.split(), rest)) for prefixes, rest in _TOKENS.items()),
    (["PRIVATE KEY"], f"(?s)(?P<secret>{_PRIVATE_KEY})"),
    (["eyJ"], _WEB_TOKEN),
    ([".atlasv1."], r"\.atlasv1\.(?P<secret>[\w=-]{50,})"),  # Terraform
    (["Q~"], r"(?<![\w~.-])(?P<secret>[\w~.-]{3}\dQ~[\w~.-]{31,34})"),  # Entra ID
    (["://"], _URL_PASSWORD),
    (["://"], _CUT_URL_PASSWORD),
    (["://"], r"://(?P<secret>(?=[\w-]{0,40}\d)[\w-]{24,}+):?(?:x-oauth-basic)?@"),  # a token as the user
    (["@tcp("], r"\w:" + _NO_PASSWORD + r"(?P<secret>[^\s:\\\"'`]{1,100})@tcp\("),  # Go's address of a MySQL server
    (["hooks.slack.com/"], r"hooks\.slack\.com/\w{1,20}/(?P<secret>[\w/]{24,})"),
    (["/api/webhooks/"], r"/api/webhooks/\d{6,24}/(?P<secret>[\w-]{30,})"),  # Discord
    (["sig=", "Signature="], r"[?&;](?:sig|(?:X-\w{3,4}-)?Signature)=(?P<secret>[\w%+/=-]{20,})"),  # a signed URL
    (["Bearer ", "bearer ", "BEARER ", "Basic ", "basic "], rf"(?i)\b(?:bearer|basic) (?P<secret>{_RANDOM})"),
    (
        ["uthorization", "UTHORIZATION"],
        r"(?i)authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:bearer|basic|token) (?P<secret>[\w.~+/=-]{8,})",
    ),
    (["Cookie: "], r"Cookie: [\w.-]{1,60}=(?P<secret>[^\s\\\"'`]{8,}+(?: [\w.-]{1,60}=[^\s\\\"'`]++)*)"),
    (["curl "], rf"curl [^\n]{{0,200}}?(?:-u|--user)[ =]?[\"']?[\w.@-]{{0,80}}:{_NO_PASSWORD}(?P<secret>{_IN_WORD}+)"),
    (["mysql", "mariadb"], rf"\b(?:mysql\w*|mariadb) [^\n]{{0,200}}?(?<= )-p(?P<secret>(?![$<]){_IN_WORD}{{4,}})"),
    (["login "], r"\blogin \S{1,80}\s{1,20}password (?P<secret>(?=\S{0,60}\d)[^\s\\\"'`]{6,})"),  # .netrc
]
_PATTERNS = [lazy(source) for _, source in _SOURCES]
_CUES = [(cue, place) for place, (cues, _) in enumerate(_SOURCES) for cue in cues]


def shaped_secrets(text: str) -> Iterator[Span]:
    for place in {place for cue, place in _CUES if cue in text}:
        for match in _PATTERNS[place].finditer(text):
            yield match.span("secret")
    if _LONG_WORD.search(text):
        yield from (match.span("secret") for match in _UNLISTED_TOKEN.finditer(text))
