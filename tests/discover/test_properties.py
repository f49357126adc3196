import shutil

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from outrider.base.cleaning import Cleaner
from outrider.discover.evidence import Unfounded, located
from outrider.discover.filters.dedup import norm_title
from outrider.discover.records import SEVERITIES, Proposal
from outrider.discover.wire import proposal_json, read_answer
from outrider.index.disk_files import Files
from outrider.researchers.table import RESEARCHERS
from proposing import proposal

quick = settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
plenty = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])

# Few titles and lines, so that twins, chains of twins and ties are common.
proposals = st.builds(
    proposal,
    st.integers(0, 25),
    title=st.builds("{}Fault {}".format, st.sampled_from(["", "fix: "]), st.integers(0, 25)),
    confidence=st.sampled_from([0.2, 0.6, 0.6, 0.9]),
    severity=st.sampled_from(SEVERITIES[1:4]),
    rule=st.sampled_from(["", "", "a", "b"]),
    source=st.sampled_from(["mine", "mine", "other", "dogfooding"]),
    named_consumer=st.sampled_from(["", "ops"]),
)
pools = st.lists(proposals, min_size=14, max_size=30)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def afresh(desk):
    shutil.rmtree(desk.repo.root / ".outrider", ignore_errors=True)
    return desk


@quick
@given(pools, st.data())
def test_no_order_of_proposals_changes_the_result(desk, pool, data):
    def outcome(order):
        afresh(desk).offer(*order[:7]).offer(*order[7:], source="second")
        return msgspec.structs.replace(desk.discover(max_issues_per_round=5), researchers={})

    assert outcome(pool) == outcome(data.draw(st.permutations(pool)))


@quick
@given(pools, st.none() | st.lists(st.sampled_from(["survived", "refuted", None, "yes"]), min_size=26, max_size=26))
def test_nothing_unverified_is_filed_when_unattended(desk, pool, verdicts):
    afresh(desk).set(AUTONOMOUS=1, VERIFY_CMD="").offer(*pool)
    if verdicts:
        desk.skeptic(f"{verdicts}[int(p['norm_title'].split()[1])]")
    found = desk.discover(file=True, allow_unverified=True)
    filed = [each for shown in found.proposals for each in shown.instances or [shown]]
    assert all(verdicts[int(each.norm_title.split()[1])] == "survived" for each in filed)
    assert len(found.filed) == len(found.proposals) and found.failclosed == (not verdicts)


@quick
@given(pools, st.integers(1, 6))
def test_a_second_run_files_nothing_twice(desk, pool, cap):
    afresh(desk).skeptic().offer(*pool)
    shown = [each for most in (cap, 100) for each in desk.discover(file=True, max_issues_per_round=most).proposals]
    keys = [key for each in shown for part in each.instances or [each] for key in (part.fingerprint, part.norm_title)]
    assert len(keys) == len(set(keys))


@plenty
@given(st.dictionaries(st.sampled_from([*Proposal.__struct_fields__, "other"]), values, max_size=3))
def test_any_proposal_is_either_refused_or_survives_being_printed_and_read(tmp_path, changes):
    valid, invalid = read_answer({"proposals": [proposal() | changes]}, "mine", Cleaner(tmp_path), RESEARCHERS)
    assert len(valid) + len(invalid) == 1
    printed = msgspec.json.decode(msgspec.json.encode(list(map(proposal_json, valid))))
    assert read_answer({"proposals": printed}, "mine", Cleaner(tmp_path), RESEARCHERS) == (valid, [])


@plenty
@given(
    st.lists(
        st.sampled_from([*"`\"'(): \n-.4", "pay.py", "app.py:", "9" * 12, "#L", "../", "\0", "x()", "…"]), max_size=14
    )
)
def test_any_evidence_is_refused_or_cites_lines_that_exist(desk, pieces):
    files = Files(desk.repo.root)
    try:
        found = located(
            Proposal(title="t", evidence="".join(pieces), estimated_complexity="small", confidence=1), files
        )
    except Unfounded as reason:
        assert str(reason)
    else:
        assert all(1 <= each.start <= each.end <= len(files.lines(each.path)) for each in found.locations)


@given(st.text())
def test_a_normal_title_has_only_words(title):
    assert all(word and not set(word) & set(":_-.!") for word in norm_title(title).split(" ") if norm_title(title))
