"""What a repository's config may not do until the user has said so: run commands, name servers or loosen a guard."""

from typing import Any

from outrider.base.config.reading import Table

_HARMLESS_AGENT_KEYS = {"model", "tiers", "context_tokens"}
_OPEN_SECTIONS = ("agents", "explore", "discover", "tracker")
# In those sections: what may not be raised above the user's own value, and what always needs trust.
_LIMITS = {
    "explore": {"budget_tokens", "deadline_ms"},
    "discover": {"budget_tokens", "researcher_timeout_sec", "max_issues_per_round", "internet", "num_specialists"},
}
_GUARDED = {"discover": {"servers", "internet_allowlist"}, "tracker": {"collaborators", "repository"}}


def split(own: Table, user: Table) -> tuple[Table, Table]:
    """A repository's config as the part that always counts, and the part that needs trust."""
    harmless = {key: dict(own.get(key, {})) for key in _OPEN_SECTIONS}
    guarded = {key: value for key, value in own.items() if key not in (*_OPEN_SECTIONS, "use", "profile")}
    for section in _OPEN_SECTIONS:
        for key, value in own.get(section, {}).items():
            if _needs_trust(section, key, value, user.get(section, {})):
                guarded.setdefault(section, {})[key] = harmless[section].pop(key)
    if own.get("discovery") == {"userspace": {"opt_out": True}}:
        harmless["discovery"] = guarded.pop("discovery")
    elif own.get("discovery", {}).get("userspace", {}).get("opt_out"):
        harmless["discovery"] = {"userspace": {"opt_out": True}}
    if "use" in own:
        is_narrower = "use" not in user or set(own["use"]) <= {*user["use"], "none"}
        (harmless if is_narrower else guarded)["use"] = own["use"]
    return harmless, guarded


def _needs_trust(section: str, key: str, value: Any, user: Table) -> bool:
    if section == "agents":
        return not value.keys() <= _HARMLESS_AGENT_KEYS
    if key in _LIMITS.get(section, ()):
        return key in user and value > user[key]
    if key == "specialists_mode":
        return user.get(key) == "off" and value != "off"
    return key in _GUARDED.get(section, ()) or (key == "kind" and value != "local")


def settings_in(table: Table, prefix: str = "") -> dict[str, object]:
    """Each value by its dotted key."""
    found: dict[str, object] = {}
    for key, value in table.items():
        name = "agents.use" if (prefix, key) == ("", "use") else prefix + key
        found |= settings_in(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return found
