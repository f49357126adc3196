"""The small parsers that read types, expressions and aliases from a file's text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from outrider.index.facts import LONGEST_CHAIN
from outrider.index.graph.chains import chain_at, receiver_at
from outrider.index.graph.written_types import WrittenType, type_at
from outrider.index.imports.bundlers import declared_aliases

NAMES = st.sampled_from(["Shop", "store", "Größe", "x1"])
PIECES = [*"()[]{}<>,.:|?!&*= \n", "a", "B", '""', "::", "->", "map[", "new ", " as ", " ? ", "...", "alias", "'x'"]
TYPES = st.recursive(
    NAMES.map(lambda name: WrittenType((name,))),
    lambda inner: st.builds(WrittenType, st.tuples(NAMES, NAMES), st.lists(inner, min_size=1, max_size=2).map(tuple)),
    max_leaves=3,
).filter(lambda written: str(written).count("WrittenType") < 6)


def spelled(written, brackets):
    arguments = ", ".join(spelled(argument, brackets) for argument in written.arguments)
    return ".".join(written.parts) + (arguments.join(brackets) if arguments else "")


@settings(max_examples=50)
@given(TYPES, st.sampled_from(["<>", "[]"]))
def test_a_type_is_read_back_as_it_was_written(written, brackets):
    text = spelled(written, brackets)
    assert type_at(f"x: {text} = 1", 3) == (written, 3 + len(text))


@settings(max_examples=50)
@given(
    st.lists(st.tuples(NAMES, st.none() | st.integers(0, 3)), min_size=1, max_size=6), st.sampled_from([".", "\n  ."])
)
def test_a_chain_reads_the_same_from_either_end(steps, joint):
    calls = [name if count is None else f"{name}({', '.join(['f(a, [b])'] * count)})" for name, count in steps]
    text = "y = " + joint.join([*calls, "last"])
    assert [step[:2] for step in chain_at(text, 4)] == [*steps, ("last", None)]
    assert [step[:2] for step in receiver_at(text, len(text) - len("last"))] == steps


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read_within_its_bounds(text):
    for offset in range(len(text) + 1):
        assert offset <= type_at(text, offset)[1] <= len(text)
        assert len(chain_at(text, offset)) <= LONGEST_CHAIN
        assert len(receiver_at(text, offset) or ()) <= LONGEST_CHAIN
    assert all(name for name, _ in declared_aliases(f"alias: {text}"))
