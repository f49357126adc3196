"""Finding cited lines again, whatever is done around them."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outrider.discover.claims import with_citations_changed
from outrider.discover.store.anchors import Anchors
from outrider.index.disk_files import Files
from outrider.index.locations import Location

quick = settings(max_examples=100, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
old_lines = st.lists(st.sampled_from(["a = 1", "b = 2", "call(a, b)"]), min_size=1, max_size=8)
new_lines = st.lists(st.sampled_from(["", "other()", "# a note"]), max_size=4)


def anchors_in(folder, lines, ending="\n"):
    (folder / "notes.txt").write_bytes("".join(line + ending for line in lines).encode())
    return Anchors(Files(folder))


@quick
@given(old_lines, new_lines, new_lines, st.sampled_from(["\n", "\r\n", " \n"]), st.data())
def test_lines_are_found_where_they_moved_to_among_their_twins(tmp_path, lines, above, below, ending, data):
    start = data.draw(st.integers(1, len(lines)))
    cited = Location("notes.txt", start, data.draw(st.integers(start, len(lines))))
    anchor = anchors_in(tmp_path, lines).anchor(cited)
    found = anchors_in(tmp_path, above + lines + below, ending).find("notes.txt", cited, anchor)
    assert (found.start, found.end) == (cited.start + len(above), cited.end + len(above))


@quick
@given(old_lines, old_lines, st.data())
def test_what_is_found_after_any_rewrite_is_the_cited_text(tmp_path, lines, rewritten, data):
    start = data.draw(st.integers(1, len(lines)))
    cited = Location("notes.txt", start, start)
    anchor = anchors_in(tmp_path, lines).anchor(cited)
    found = anchors_in(tmp_path, rewritten).find("notes.txt", cited, anchor)
    assert found is None or rewritten[found.start - 1] == lines[start - 1]


@quick
@given(st.lists(st.sampled_from(["a/b.py:3", "c.go:10-12", "d.rs:4:7", "`e.js:9`", " at 10:30", ", "])).map(" ".join))
def test_citations_that_are_moved_and_moved_back_are_as_they_were(evidence):
    moved = with_citations_changed(evidence, lambda path, line: (path, line + 95))
    assert with_citations_changed(moved, lambda path, line: (path, line - 95)) == evidence
