"""Which pieces of a project get a lead, and what the signals say of them."""

from itertools import pairwise

import pytest

from language_samples import SAMPLES
from outrider.discover.inquiry import Code
from outrider.index.languages import LANGUAGES
from outrider.index.store import read_index
from outrider.researchers.hunt.leads import leads_in
from outrider.researchers.hunt.leads.records import Complaint
from support import Repo

MEAN = "def {}(rows):\n    return sum(row.price for row in rows) / {}\n"
TANGLE = "def tangle(n):\n" + "".join(f"    if n == {n} or n < -{n}:\n        n += {n}\n" for n in range(8))


def leads(repo, complaints=(), is_wanted=lambda path: True):
    return read_index(repo.root, lambda index: leads_in(Code(index), complaints, is_wanted))


def having(signal, found):
    return {lead.name: lead for lead in found if signal in lead.signals}


def half_fixed(repo, subject="Fix a crash on a day with no rows", day="day.py"):
    repo.write({day: MEAN.format("day_mean", "len(rows)"), "week.py": MEAN.format("week_mean", " len( rows )")})
    repo.write({"tangle.py": TANGLE}).commit()
    return repo.write({day: MEAN.format("day_mean", "max(len(rows), 1)")}).commit(subject)


def test_every_language_has_leads(repo):
    paths = {f"src/{language}/pay.{LANGUAGES[language].extensions[0]}": language for language in SAMPLES}
    found = leads(repo.write({path: SAMPLES[language].source for path, language in paths.items()}))
    assert {lead.path for lead in found if lead.name.lower().endswith("charge")} == set(paths)
    in_order = sorted(found, key=lambda lead: (lead.path, lead.start))
    assert all(one.path != other.path or one.end < other.start for one, other in pairwise(in_order))
    assert all(lead.reason and lead.signals and 0 <= lead.reach <= 1 for lead in found)


def test_only_own_functions_with_a_body_have_leads(repo):
    helper = "def helper(a):\n    return a\n"
    repo.write(dict.fromkeys(["tests/test_a.py", "vendor/a.py", "examples/a.py", "generated/a.py"], helper))
    repo.write(
        {
            "shapes.py": '''
                class Shape:
                    @overload
                    def area(self, unit: dict[str, int] = {}) -> int: ...
                    def name(self):
                        """Its name."""
                        raise NotImplementedError("name")
                    def outer(self):
                        def inner():
                            return 1
                        return inner
            ''',
            "src/lib.rs": """
                trait Shape {
                    fn sides(&self) -> impl Iterator<Item = u8>;
                }
                pub fn one() -> u8 { 1 }
                #[cfg(test)]
                impl Square {
                    fn sample() -> u8 { 2 }
                }
                #[cfg(test)]
                mod checks {
                    fn helper() -> u8 { 3 }
                }
            """,
            "Shape.java": "abstract class Shape {\n  abstract int area();\n  void hook() {}\n}\n",
            "shape.ts": "interface Shape {\n  box(): { w: number };\n}\nconst load = memoize(() => {\n  go();\n});\n",
        }
    )
    assert sorted(lead.name for lead in leads(repo)) == ["Shape.outer", "load", "one"]


def test_a_script_has_a_lead_for_its_top_level(repo):
    repo.write(
        {
            "hooks/push": "#!/bin/sh\nsay() {\n  echo $1\n}\nname=$1\nsay $name\nexit 0\n",
            "start.js": "server.on('close', () => {\n  stop();\n});\n",
            "tool.py": "def main():\n    return 1\n\nif __name__ == '__main__':\n    main()\n",
            "names.py": "import re\nWORD = re.compile('a')\n",
        }
    )
    scripts = {(lead.path, lead.start, lead.end) for lead in leads(repo) if not lead.name}
    assert scripts == {("hooks/push", 5, 7), ("start.js", 1, 3)}


@pytest.mark.parametrize("subject, day", [("Fix a crash", "day.py"), ("空の日", 'a "b"/[dä]y *.py')])
def test_an_unfinished_fix_comes_first(repo, subject, day):
    first = leads(half_fixed(repo, subject, day))[0]
    assert (first.name, first.signals[0], first.lens) == ("week_mean", "unfinished_fix", "siblings")
    for fact in (repo.git("rev-parse", "HEAD")[:8], subject, "/ len(rows)`", "/ max(len(rows), 1)`", "line 2"):
        assert fact in first.reason
    assert [(place.path, place.start, place.end) for place in first.related] == [(day, 1, 2)]


def test_a_fix_in_a_file_that_is_not_wanted_still_counts(repo):
    everywhere = leads(half_fixed(repo))
    assert leads(repo, is_wanted=lambda path: path == "week.py") == everywhere[:1]


def test_an_undone_change_is_no_unfinished_fix(repo):
    half_fixed(repo).git("revert", "--no-edit", "HEAD")
    assert not having("unfinished_fix", leads(repo))


@pytest.mark.parametrize("old, new", [("len(rows)", "len(rows)  # never empty"), ("rows", "sales")])
def test_a_comment_or_a_new_name_is_no_unfinished_fix(repo, old, new):
    day = MEAN.format("day_mean", "len(rows)")
    repo.write({"day.py": day, "week.py": MEAN.format("week_mean", "len(rows)")}).commit()
    assert not having("unfinished_fix", leads(repo.write({"day.py": day.replace(old, new)}).commit("Fix the mean")))


def test_an_idiom_is_no_unfinished_fix(repo):
    half_fixed(repo).write({f"more{n}.py": MEAN.format(f"mean{n}", "len(rows)") for n in range(5)})
    assert not having("unfinished_fix", leads(repo))


def test_a_large_commit_is_no_unfinished_fix(repo):
    half_fixed(repo).write({"tangle.py": TANGLE * 5}).git("commit", "-qa", "--amend", "--no-edit")
    assert not having("unfinished_fix", leads(repo))


@pytest.mark.parametrize(
    "option, expected", [("--depth=1", []), ("--depth=2", ["week_mean"]), ("--filter=blob:none", [])]
)
def test_a_clone_gives_what_history_it_has(repo, tmp_path, option, expected):
    half_fixed(repo).git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", option, repo.root.as_uri(), tmp_path / "clone")
    found = leads(Repo(tmp_path / "clone"))
    assert len(found) == 3 and list(having("unfinished_fix", found)) == expected


def test_changes_count_for_the_function_even_after_a_move(repo):
    for divisor in ("len(rows)", "len(rows) or 1", "max(len(rows), 1)"):
        repo.write({"sums.py": MEAN.format("mean", divisor) + "\n" * 9 + TANGLE}).commit("Mend the mean")
    (repo.root / "lib").mkdir()
    (repo.root / "sums.py").rename(repo.root / "lib/sums.py")
    found = leads(repo)
    assert list(having("often_fixed", found)) == list(having("recently_changed", found)) == ["mean"]
    assert "Mend the mean" in having("often_fixed", found)["mean"].reason


def test_the_implementation_that_lacks_a_step_is_odd(repo):
    store = "class {}(Store):\n    def put(self, key, value):\n        {}\n        self.items[key] = value\n"
    steps = {"Disk": "check_key(key)", "Cloud": "check_key(key)", "Tape": "check_key(key)", "Memory": "key = key"}
    steps["Logged"] = "super().put(key, value)"
    repo.write({f"stores/{name}.py": store.format(name, step) for name, step in steps.items()})
    ((name, lead),) = having("odd_sibling", leads(repo)).items()
    assert name == "Memory.put" and "`check_key`" in lead.reason
    assert [place.definition for place in lead.related] == ["Cloud.put", "Disk.put"]


def test_the_copy_that_lacks_a_condition_has_drifted(repo):
    body = "  const name = row.name.trim();\n  const total = row.price * row.count;\n  return [name, total];\n}\n"
    guard = "  if (row.hidden) return null;\n"
    repo.write({"csv.js": f"function csvRow(row) {{\n{guard}{body}", "tsv.js": f"function tsvRow(row) {{\n{body}"})
    ((name, lead),) = having("drifted_twin", leads(repo)).items()
    assert name == "tsvRow" and "`if (row.hidden) return null;`" in lead.reason


@pytest.mark.parametrize(
    "usual, odd, look_alike, said",
    [
        ("return find(key, strict=True)", "return find(str(key, strict=1))", "return find(key, True)", "pass `strict`"),
        ("a = find(key)\n    if a: go(a)", "a = find(key)\n    go(a)", "a = find(key)\n    if not a: go()", "check"),
        (
            "try:\n        find(key)\n    except E: go()",
            "find(key)",
            "try:\n        go(find(key))\n    finally: 1",
            "catch",
        ),
    ],
)
def test_the_caller_that_does_otherwise_is_odd(repo, usual, odd, look_alike, said):
    bodies = {"a": usual, "b": usual, "c": usual, "odd": odd, "alike": look_alike}
    callers = "".join(f"def {name}(key):\n    {body}\n" for name, body in bodies.items())
    repo.write({"keys.py": f"def find(key, strict=False):\n    return key\n{callers}"})
    found = leads(repo)
    ((name, lead),) = having("odd_caller", found).items()
    assert name == "odd" and f"4 {said}" in lead.reason and lead.related[0].definition == "find"
    assert list(having("central", found)) == ["find"]
    assert max(found, key=lambda lead: lead.reach).name == "find"


def test_inverses_are_paired(repo):
    names = ("toJson", "fromJson", "fromYaml", "total")
    repo.write({"wire.js": "".join(f"function {name}(a) {{\n  return a;\n}}\n" for name in names)})
    paired = having("inverse_pair", leads(repo))
    assert {name: lead.related[0].definition for name, lead in paired.items()} == {
        "toJson": "fromJson",
        "fromJson": "toJson",
    }
    assert paired["toJson"].lens == "properties"


def test_promises_are_quoted_and_shown(repo):
    repo.write(
        {
            "calc.py": '''
                def clamp(n):
                    """Limits it. The result is never
                    negative."""
                    return n
                def _plain(n):
                    return n
            ''',
            "README.md": "# Calc\n\nCall `clamp(3)`.\n",
            "CHANGELOG.md": "Added `_plain()`.\n",
        }
    )
    clamp, plain = leads(repo)
    assert '"The result is never negative."' in clamp.reason and clamp.lens == "docs"
    assert [(place.path, place.start, place.end) for place in clamp.related] == [("README.md", 1, 3)]
    assert plain.signals == ("size",) and plain.reach < clamp.reach


def test_what_no_test_leads_to_is_untested(repo):
    repo.write({"calc.py": "def top():\n    return low()\ndef low():\n    return 1\ndef lone():\n    return 2\n"})
    assert not having("untested", leads(repo))
    repo.write({"tests/test_calc.py": "def test_top():\n    assert top()\n"})
    assert list(having("untested", leads(repo))) == ["lone"]


def test_shape_chooses_the_lens_and_a_complaint_leads(repo):
    repo.write(
        {
            "a.py": "def field(line):\n    return line.split(',')[1].strip()\n",
            "b.py": "def save():\n    try:\n        go()\n    except OSError:\n        stop()\n",
            "c.py": "def name(user):\n    return user.name  # if split() fails, catch it\n",
            "d.py": TANGLE,
        }
    )
    found = leads(repo, [Complaint("c.py", 2, "None has no attribute name"), Complaint("gone.py", 1, "Lost")])
    assert found[0].signals == ("type_error", "size") and "None has no attribute name" in found[0].reason
    assert {name: lead.lens for name, lead in having("text_input", found).items()} == {"field": "hostile-input"}
    assert {name: lead.lens for name, lead in having("error_handling", found).items()} == {"save": "error-paths"}
    assert list(having("branchy", found)) == ["tangle"]
