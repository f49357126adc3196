"""An overview says nothing that the code does not do."""

import pytest

from outrider.api import find
from outrider.find.overview.sentences import Told, phrases, sentences_for
from outrider.find.overview.statements import read_statements
from outrider.find.overview.steps import steps_in
from outrider.index.graph.dialects import DIALECTS


def steps(language, source):
    dialect = DIALECTS[language]
    return list(steps_in(read_statements(source, 1, dialect)[1:], dialect.family))


def told(language, source):
    return [(phrases(step.contexts), step.statement.text.rstrip(";")) for step in steps(language, source)]


@pytest.fixture
def overview(repo):
    return lambda query, files: find(query, repo.write(files).root).overview


@pytest.mark.parametrize(
    ("kept", "ending"),
    [
        ((0, 1, 2), "Otherwise, if `b`, it two(). Otherwise it three()."),
        ((0, 2), "If neither `a` nor `b`, it three()."),
        ((1, 2), "If `b` but not `a`, it two(). If neither `a` nor `b`, it three()."),
    ],
)
def test_no_branch_is_worded_by_one_that_was_left_out(kept, ending):
    found = steps("python", "def f():\n  if a:\n    one()\n  elif b:\n    two()\n  else:\n    three()")
    said = sentences_for([Told(found[at].contexts, "", found[at].statement.text) for at in kept])
    assert " ".join(said).endswith(ending)


def test_a_result_is_not_given_as_the_only_one_if_an_earlier_one_is_left_out(overview):
    guards = "".join(f"    if zone == {n}:\n        return other\n" for n in range(40))
    said = overview("fare_for", {"a.py": f"def fare_for(zone):\n{guards}    return fare(BASE_FARE, 25)\n"})
    assert "If it gets that far, it returns `fare(BASE_FARE, 25)`" in said


@pytest.mark.parametrize(
    ("language", "source", "condition"),
    [
        ("rust", "fn f() {\n  let a = g().map_err(|e| {\n    undo(e)\n  })?;\n}", "in a callback given to `map_err`"),
        ("go", "func f() {\n\tdefer func() {\n\t\tundo(e)\n\t}()\n}", "within `defer func() {…`"),
        ("go", "func f() {\n\tif a {\nretry:\n\t\tundo(e)\n\t}\n}", "if `a`"),
        (
            "python",
            "def f():\n  try:\n    pass\n  except E:\n    pass\n  else:\n    undo(e)",
            "in the `else` of line 6",
        ),
        ("java", "void f() {\n  do {\n    undo(e);\n  } while (a);\n}", "in a loop"),
        ("java", "void f() {\n  switch (k) {\n    case A -> undo(e);\n  }\n}", "where `k` matches `A`"),
        ("c", "void f() {\n  switch (k) {\n  case A:\n  case B:\n    undo(e);\n  }\n}", "where `k` matches `A, B`"),
        ("kotlin", "fun f() {\n  when (k) {\n    A -> undo(e)\n  }\n}", "where `k` matches `A`"),
        (
            "javascript",
            "function f() {\n  g()\n   .then(() => {\n    go();\n   })\n   .catch((e) => {\n    undo(e);\n   });\n}",
            "in a callback given to `catch`",
        ),
        ("csharp", "void F() {\n  if (a) {\n    go();\n#pragma warning disable 1\n    undo(e);\n  }\n}", "if `a`"),
        ("c", "void f() {\n  for (;;)\n    undo(e);\n}", "in a loop"),
        ("rust", "fn f<T>()\nwhere\n  T: Send,\n{\n  undo(e);\n}", ""),
    ],
)
def test_a_step_keeps_just_what_governs_it(language, source, condition):
    assert told(language, source)[-1] == (condition, "undo(e)")


@pytest.mark.parametrize(
    "source",
    [
        "void f() {\n  if (a) {\n  undo(e);\n  }\n}",
        "void f() {\n  if (a) {\n#ifdef X\n    go();\n#endif\n    undo(e);\n  }\n}",
    ],
)
def test_a_layout_that_hides_conditions_gives_no_steps(source):
    assert told("c", source) == []


def test_pieces_of_syntax_are_no_steps():
    source = "fn f() {\n  use a::b;\n  all.map(|Pack {\n    records,\n    blob\n  }| {\n    send(blob);\n  });\n}"
    assert [text for _, text in told("rust", source)] == ["send(blob)"]


def test_of_a_language_whose_blocks_are_not_known_only_comments_are_told(overview):
    script = 'load_keys() {\n  # Read each key from its file.\n  if [ -f "$1" ]; then\n    cat "$1"\n  fi\n}\n'
    said = overview("load_keys", {"start.sh": script})
    assert said.endswith('(start.sh:1), a comment says "Read each key from its file".')


def test_a_break_that_ends_a_case_leaves_no_loop(overview):
    source = "function pick(k) {\n for (;;) {\n  switch (k) {\n   case 1:\n    if (a) break;\n  }\n }\n}\n"
    assert "if `a`, it runs `break`" in overview("pick", {"a.js": source})


def test_a_comment_is_given_only_to_the_statement_that_it_stands_at():
    source = """function f() {
      if (a) {
        one();
        // Nothing more is due here.
      } // That was the refund.
      two(b, // The old price.
        c);
      three(); // Tell the bank.
    }"""
    assert [step.comment for step in steps("javascript", source)] == ["", "", "Tell the bank"]


def test_the_result_of_a_chain_is_not_credited_to_a_call_within_it(overview):
    files = {
        "query.py": "def narrow_by_zone(zone):\n    rows = load(zone)\n    check(rows)\n    return rows\n",
        "page.py": "from query import narrow_by_zone\n\n\ndef show():\n  r = narrow_by_zone(1).first()\n  draw(r)\n",
    }
    said = overview("narrow_by_zone", files)
    assert ("show() in page.py calls narrow_by_zone()" in said, "keeps the result" in said) == (True, False)


def test_the_documentation_of_an_inner_call_is_quoted_under_its_name(overview):
    source = 'def icon(size):\n    """Path to the small picture."""\n    return size\n\n\n'
    source += 'def public_view():\n    return {"icon": icon(2)}\n'
    assert '(icon(): "Path to the small picture")' in overview("public_view", {"a.py": source})


def test_an_export_is_not_what_an_import_of_the_same_name_calls(overview):
    source = 'const guard = require("some-guard");\n\nexports.guard = function (a) {\n  return a;\n};\n\n'
    source += "exports.checkKey = function (a) {\n  return guard(a);\n};\n"
    assert "checkKey() (a.js:7) returns `guard(a)`" in overview("checkKey", {"a.js": source})


def test_the_way_in_is_not_through_a_test_in_the_same_file(overview):
    source = "pub fn rank_stops() {\n    sort();\n}\n\npub fn serve() {\n    rank_stops();\n}\n\n#[cfg(test)]\n"
    source += "mod checks {\n    use super::*;\n\n    fn rank_stops_twice() {\n        rank_stops();\n    }\n}\n"
    said = overview("rank_stops", {"src/lib.rs": source})
    assert ("One way in: serve()" in said, "twice" in said) == (True, False)


def test_a_short_function_is_told_whole(overview):
    source = "def wrap(lon):\n    east = lon\n    if east < 0:\n        east += 360\n    seen = True\n    return east\n"
    said = overview("wrap", {"a.py": source})
    assert all(fact in said for fact in ("`east` to `lon`", "`east += 360`", "`seen` to `True`", "returns `east`"))


def test_only_whole_defaults_of_parameters_are_told(overview):
    source = "def wait(tries=3, pause=5 * 60, limit=Field(most=9)):\n    sleep(pause)\n"
    assert "defaults to `tries=3`." in overview("wait", {"a.py": source})


def test_a_pattern_that_is_set_is_quoted_whole(overview):
    source = "function drop(row) {\n  const { name: key } = row;\n  remove(key);\n}\n"
    assert "sets `{ name: key }` to `row`" in overview("drop", {"a.js": source})


def test_a_short_match_is_quoted_whole():
    source = "fn f() {\n  let fee = match age {\n    0..=5 => 0,\n    _ => 9,\n  };\n}"
    assert told("rust", source) == [("", "let fee = match age { 0..=5 => 0, _ => 9 }")]


def test_import_lines_are_not_told(repo):
    repo.write({"a.py": "import os\n\nprint(os.name)\n"})
    repo.commit()
    (repo.root / "a.py").write_text("import os\nfrom json import (\n    dumps,\n)\n\nprint(dumps(os.name))\n")
    said = find("", repo.root, diff="HEAD").overview
    assert ("a.py" in said, "import" in said, "`dumps`" in said) == (True, False, False)


def test_a_bare_block_does_not_belong_to_the_statement_before_it():
    found = read_statements("function f() {\n  a = 1;\n  {\n    two();\n  }\n}", 1, DIALECTS["javascript"])
    assert [(statement.text, len(statement.inner)) for statement in found[1:]] == [("a = 1;", 0), ("{", 1)]


def test_quoted_code_keeps_its_backticks(overview):
    said = overview("makeTable", {"db.js": 'function makeTable(db) {\n  return db.run("CREATE TABLE `stops`")\n}\n'})
    assert '`` db.run("CREATE TABLE `stops`") ``' in said
