"""Scripted hunters."""

import json

from looping import CLAMP, CLAMP_TEST, MEAN, MEAN_TEST


def claim(name, path="src/calc/mean.py", line=2, **more):
    usual = {"title": name, "path": path, "line": line, "test_file": f"tests/test_{name}.py"}
    return usual | {"severity": "silent-wrong", "expectation": {"kind": "crash"}} | more


def hunter(files, claims):
    """The script of one that writes these files, and makes these claims."""
    return f"for path, text in {files!r}.items(): write(path, text)\nsay({{'findings': {claims!r}}})"


def hunt(workshop, *arguments, status=0):
    return json.loads(workshop.run("hunt", "--json", *arguments, status=status).stdout)


def titles(found, key="findings"):
    return [finding["title"] for finding in found[key]]


def fates(found):
    """By title: the check that dropped each claim, or "shown"."""
    return {drop["title"]: drop["filter"] for drop in found["dropped"]} | dict.fromkeys(titles(found), "shown")


MEAN_CLAIM = claim("mean", title=MEAN, severity="stability", expected="The mean of nothing is 0.")
CLAMP_CLAIM = claim("clamp", "src/calc/clamp.py", title=CLAMP)
FINDS_MEAN = hunter({"tests/test_mean.py": MEAN_TEST}, [MEAN_CLAIM])
FINDS_BOTH = hunter({"tests/test_mean.py": MEAN_TEST, "tests/test_clamp.py": CLAMP_TEST}, [MEAN_CLAIM, CLAMP_CLAIM])
