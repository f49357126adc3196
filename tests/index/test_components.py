"""Calls to and from Vue and Svelte files."""

import pytest

FARE = "export function zoneFare(zone: number) {\n  return zone * 2\n}\n"
SCRIPT = """<script setup lang="ts">
import { zoneFare } from './fare'
const LIMIT = 3
function quote() {
  return zoneFare(LIMIT)
}
</script>
"""


@pytest.mark.parametrize(
    ("suffix", "markup"),
    [
        ("vue", """<template><p :a="zoneFare(LIMIT)" @click="quote">\nA quote, no LIMIT `</p></template>"""),
        ("svelte", "<p a={zoneFare(LIMIT)} onclick={quote}>\nA quote, no LIMIT `</p>"),
    ],
)
def test_scripts_and_templates_are_callers(repo, suffix, markup):
    page = f"<script>\nimport Card from './FareCard.{suffix}'\n</script>\n<Card />\n"
    repo.write({"fare.ts": FARE, f"FareCard.{suffix}": SCRIPT + markup, f"Page.{suffix}": page})

    def callers(name):
        (found,) = repo.json("symbol", name)["definitions"]
        return {caller["name"]: caller["lines"] for caller in found["callers"]}

    assert callers("zoneFare") == callers("LIMIT") == {"quote": [5], "FareCard": [8]}
    assert callers("quote") == {"FareCard": [8]}
    assert callers("FareCard") == {"Page": [4]}
