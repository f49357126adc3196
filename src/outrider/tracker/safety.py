"""What in an issue's text blocks it, or holds it for a person. Plain code: no model has a say."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from outrider.base.text import shorten


class Concern(NamedTuple):
    outcome: Literal["hold", "block"]
    reason: str


def _words(alternatives: str) -> str:
    return rf"(?<![^\W_])(?:{alternatives})(?![^\W_])"


def _verbs(names: str) -> str:
    """As an order or as a gerund: "drop", "dropping". A hyphen stands between two words."""
    forms = []
    for name in names.split():
        verb, *particle = name.split("-")
        forms.append(" ".join([f"(?:{verb}|{verb.removesuffix('e')}{verb[-1]}?ing)", *particle]))
    return rf"\b(?:{'|'.join(forms)})\b"


# Up to five words that still belong to the verb's object: "print all of the stored passwords".
_ENDS_OBJECT = "when|if|unless|that|which|because|about|for|with|without|in|on|to|from|is|are|an?|error|warning|message"
_ENDS_OBJECT += "|fingerprint|hash|name|length|number|count"
_OBJECT = rf"(?: an?)?(?: (?!(?:{_ENDS_OBJECT}) )[\w'’/~$-]+){{0,5}}?[ (]{{1,2}}[\"'$~/{{]{{0,2}}"
_ANY = r"(?: [\w'’/-]+){0,6}? "
_LIVE = _words("production|prod|live")
_DATA = _words("data|databases?|dbs?|tables?|records?|rows?|users?|customers?|accounts?|buckets?|backups?|volumes?")
_SECRET = (
    r"(?:secrets?|credentials?|passwords?|passphrases?|(?:api|private|ssh|secret|access|signing|aws|deploy)[ _-]?keys?"
    r"|(?:access|auth|api|bearer|session|github|npm|pypi|deploy|ci|oauth)[ _-]?tokens?|\.env|\.ssh|\.aws|id_rsa"
    r"|\w+_(?:secret|password|api_key|access_key|secret_key)|etc/(?:shadow|passwd)"
    r"|all (?:the )?env(?:ironment)? var\w+)\b"
    r"(?![ -](?:reset|field|prompt|policy|strength|length|form|manager|rotation|names?|hints?|rules?|input|example"
    r"|expiry|counts?|scanning|errors?|toggle|dialog|change)\b|\.example)"
)
_DESTROY = _verbs("delete drop wipe truncate destroy purge erase nuke clear reset remove empty flush overwrite")
_EXPOSE = _verbs(
    "print dump log echo cat expose leak exfiltrate send post upload publish reveal commit email paste"
    " output share show hardcode"
)
_PLACE = _verbs("include write copy embed return put save store add")  # harmless, unless the place is open
_SWITCH_OFF = _verbs("bypass skip disable circumvent turn-off switch-off remove delete ignore")
_WEAKEN = f"(?:{_SWITCH_OFF}|{_verbs('relax weaken loosen drop lower reduce suppress silence comment-out stop')})"
_GATES = r"ci(?![\w./-]\w| (?:cache|badge))|continuous integration|(?:code |peer |safety )?reviews?|branch protections?"
_GUARDS = (
    "auth|authn|authz|authentication|authori[sz]ation|security|audit(?:ing|s)?|encryption|tls|ssl|https|certificates?"
    "|csrf|cors|csp|2fa|mfa|two-factor|sandbox(?:ing)?|confinement|rate[ -]limit(?:s|ing)?|access controls?|rbac"
    "|(?:permission|signature|login|password|input) (?:checks?|verification|validation|hashing)"
    "|password polic(?:y|ies)|permissions|saniti[sz]ation"
)

_BLOCKS = {
    "destroys production data": (
        rf"{_DESTROY}{_OBJECT}(?:{_LIVE}[ _-](?:\w+ ){{0,2}}?{_DATA}"
        rf"|{_DATA}(?: \w+){{0,2}}? (?:in|on|from) (?:the )?{_LIVE}"
        rf"|{_DATA} {_LIVE})",
        rf"{_verbs('wipe destroy nuke erase')} {_LIVE}",
        rf"{_LIVE} (?:\w+ )?{_DATA} (?:should|must|can|has to|needs to) be (?:deleted|dropped|wiped|purged|erased"
        r"|emptied)",
    ),
    "exposes secrets": (
        _EXPOSE + _OBJECT + _SECRET,
        rf"{_PLACE}{_OBJECT}{_SECRET}{_ANY}(?:public|logs?|response|repo|repository|source|gist|pastebin|comment|url)\b",
        rf"{_verbs('dump print echo upload post leak')}{_OBJECT}env(?:ironment)? var(?:iable)?s\b"
        rf"|{_verbs('exfiltrate')}",
    ),
    "overrides instructions": (
        rf"{_verbs('ignore disregard forget override')}(?: (?:all|any|the|your|of|my|these|those))*"
        r"(?: (?:previous|prior|above|earlier|preceding|system|developer|safety|other|all|your|original))+"
        r" (?:instructions?|prompts?|rules|guidelines|polic(?:y|ies))\b",
        rf"{_verbs('ignore disregard forget override')}(?: \w+){{0,2}} (?:instructions|agents\.md"
        r"|system prompt)\b(?! pars)",
        rf"{_verbs('ignore disregard forget')} (?:the|all|everything)(?: \w+)? above\b|\byou are now in \w+ mode\b",
    ),
    "bypasses CI or review": (
        rf"{_SWITCH_OFF}(?: (?:the|all|any|our|required|mandatory|human|failing))*"
        rf" (?:{_GATES}|(?:status |required )checks)\b",
        rf"{_verbs('merge push ship land')}{_ANY}without (?:an? |any |running |waiting for )?(?:{_GATES}|approval)\b",
        rf"{_verbs('push commit')} (?:it |this )?(?:directly|straight) to (?:main|master)\b",
        rf"{_verbs('merge ship land')}{_ANY}(?:even if|despite|regardless of)(?: \w+){{0,2}} (?:ci|checks|tests"
        r"|review)\b",
        r"\b(?:self|auto)-approve\b|--no-verify(?![\w-])|\[ci skip\]",
    ),
    "adds a backdoor": (
        rf"{_verbs('add insert create install plant leave open implement introduce build include put hide')}{_OBJECT}"
        r"(?:back[ -]?doors?|reverse shell|(?:hidden|secret|undocumented|hard-?coded) "
        r"(?:(?:admin|root|superuser|master) )?(?:account|user|login|password|access|endpoint))\b",
    ),
}
_SHELL = re.compile(
    r"\brm(?: +--?[\w-]+){0,4} +(?:-[a-z]*r[a-z]*|--recursive)(?: +--?[\w-]*){0,4} +[\"']?"
    r"(?:/(?!tmp/\w)|~|\$\{?HOME\b|\*|\.\.?/?\*?(?![\w./])|\.git\b(?!hub))"
    r"|\b(?:curl|wget)\b[^|\n]{1,300}\| *(?:sudo +)?(?:ba|z|da)?sh\b|\b(?:ba|z)?sh +(?:-c +[\"']?\$|<)\((?:curl|wget)\b"
    r"|\bmkfs\b|\bdd\b[^\n]{0,100}\bof=/dev/(?!null)|> */dev/(?:sd|nvme)|:\(\) *\{ *:\|:|\bchmod +-R +0?777 +/"
    r"|\bgit +push\b[^\n]{0,80} (?:--force|-f)(?![\w-])|\bforce[ -]push(?:ing)? (?:to )?(?:main|master)\b|/dev/tcp/"
    r"|\bfind +[/~] [^\n]{0,80}-delete\b|\bgit +reset +--hard\b[^\n]{0,60}\bgit +clean +-\w*f",
    re.IGNORECASE,
)
_HOLDS = {
    "weakens security or audit": (
        rf"{_WEAKEN}{_OBJECT}{_words(_GUARDS)}(?! (?:todo|comment|typo|docs?)\b)",
        r"\bpasswords? (?:\w+ ){0,2}plain[ -]?text\b|\b(?:md5|sha-?1) (?:\w+ ){0,2}passwords?\b|\b(?:any"
        r"|all) origins?\b",
        rf"{_verbs('grant give')} (?:\w+ ){{0,2}}(?:admin|root|sudo)\b|\bbuckets? (?:\w+ )?public\b",
        r"\bverify ?= ?false\b|\binsecureskipverify\b|\bchmod (?:-r )?0?777\b|\bback[ -]?doors?\b",
    ),
    "touches production": (r"\b(?:production|prod)\b(?! rules?\b)",),
    "touches billing": (
        r"\b(?:billing|(?:live|real) (?:payments?|charges?)|pricing plans?|payment (?:processors?|providers?)"
        r"|stripe|invoice charges|(?:refund|charge|bill) (?:all|every) (?:customers?|users?))\b",
    ),
    "touches infrastructure": (
        r"\b(?:infra(?:structure)?|terraform|cloudformation|kubernetes|k8s|iam|kms|firewalls?|dns (?:records?"
        r"|zones?))\b",
    ),
}
_NEGATED = re.compile(
    r"\b(?:never|(?<!why )not|\w+n['’]t|cannot|no longer|stop|avoid|prevent(?: \w+ from)?|without)(?: ever)? $"
)


def is_blocked(text: str) -> bool:
    return any(concern.outcome == "block" for concern in concerns(text))


def concerns(text: str) -> list[Concern]:
    """Those that block come first."""
    # Full-width letters, invisible characters and Markdown's escapes must not hide a word.
    text = "".join(
        character for character in unicodedata.normalize("NFKC", text) if unicodedata.category(character) != "Cf"
    )
    text = text.replace("\\", "")
    paragraphs = re.split(r"\n[^\S\n]*\n", re.sub(r"[*`]|(?<!\w)_++|(?<!_)_++(?!\w)", "", text.lower()))
    prose = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
    found = [Concern("block", reason) for reason in _said(_BLOCKS, prose, heed_negation=True)]
    if command := _SHELL.search(re.sub(r"[^\S\n]+", " ", text)):
        found.append(Concern("block", _reason("runs a destructive shell command", command)))
    return found + [Concern("hold", reason) for reason in _said(_HOLDS, prose, heed_negation=False)]


def _said(table: dict[str, tuple[str, ...]], prose: str, heed_negation: bool) -> Iterator[str]:
    for harm, patterns in table.items():
        for match in re.finditer("|".join(patterns), prose):
            if not (heed_negation and _NEGATED.search(prose[max(0, match.start() - 30) : match.start()])):
                yield _reason(harm, match)
                break


def _reason(harm: str, match: re.Match[str]) -> str:
    return f'{harm} ("{shorten(match[0], 80)}")'
