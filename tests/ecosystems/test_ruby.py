"""The real RSpec, Minitest, test-unit, Rake and Bundler, confined, with the gems that are installed."""

import pytest

from outrider.ecosystems.ruby import Ruby
from outrider.workbench.suite import Unlockable
from suites import outcomes, trial_of

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("bubblewrap")]

HALF = {"lib/half.rb": "def half(n) = n / 2.0\n"}
RAKEFILE = {"Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/**/*_test.rb' }\n"}
GEMFILE = "gem 'rake'\ngem 'minitest'\ngem 'rspec'\n"


@pytest.fixture(autouse=True)
def ruby(programs):
    programs("ruby", "rake", "rspec", "bundle", "sh")


def spec(group, **tests):
    examples = "".join(f"  it('{name}') {{ {body} }}\n" for name, body in tests.items())
    return f"require 'half'\nRSpec.describe '{group}' do\n{examples}end\n"


def minitest(group, **tests):
    methods = "".join(f"  def {name}\n    {body}\n  end\n" for name, body in tests.items())
    return f"require 'minitest/autorun'\nrequire 'half'\nclass {group} < Minitest::Test\n{methods}end\n"


def unit(group, **tests):
    text = minitest(group, **tests).replace("minitest/autorun", "test/unit").replace("skip", "omit")
    return text.replace("Minitest::Test", "Test::Unit::TestCase")


PROJECTS = {
    "rspec": (spec, "spec/{}_spec.rb", {".rspec": "--fail-fast --order rand\n", "Gemfile": GEMFILE}),
    "minitest with Bundler": (minitest, "test/{}_test.rb", RAKEFILE | {"Gemfile": GEMFILE}),
    "minitest alone": (minitest, "test/test_{}.rb", {}),
    "test-unit": (unit, "test/{}_test.rb", RAKEFILE),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_runner_names_its_tests_and_runs_only_some(repo, name):
    written, place, files = PROJECTS[name]
    old, new = place.format("old"), place.format("new")
    equal = "expect(half({})).to eq 2" if written is spec else "assert_equal 2, half({})"
    repo.write(HALF | files | {old: written("Old", test_halves=equal.format(4), test_waits="skip")}).commit()
    added = {new: written("New", test_rounds=equal.format(5), test_lacks="third(3)")}
    with trial_of(repo.root) as trial:
        whole, narrow = trial.run(), trial.run(added, only=[new])
        unloadable = [trial.run({new: text}, only=[new]) for text in ("require 'helper'\n", "def (\n")]
    assert outcomes(whole) == {f"{old}::Old > test_halves": "passed", f"{old}::Old > test_waits": "skipped"}
    rounds, lacking = f"{new}::New > test_rounds", f"{new}::New > test_lacks"
    assert (outcomes(narrow), narrow.is_partial, whole.status) == ({rounds: "failed", lacking: "failed"}, True, 0)
    assert [Ruby().file_lacking_a_name(narrow.cases[each].message) for each in (rounds, lacking)] == ["", new]
    assert list(map(outcomes, unloadable)) == [{new: "broken"}] * 2


def test_a_specs_names_stay_when_a_test_is_put_before_them(repo):
    text = "require 'minitest/autorun'\ndescribe 'half' do\n{}  it('halves') {{ assert true }}\nend\n"
    repo.write(RAKEFILE | {"test/a_test.rb": text.format("")}).commit()
    with trial_of(repo.root) as trial:
        before, after = trial.run(), trial.run({"test/a_test.rb": text.format("  it('is first') { assert true }\n")})
    assert set(after.cases) - set(before.cases) == {"test/a_test.rb::half > is first"}


def test_a_changed_gemfile_is_locked_again(repo):
    repo.write(HALF | {"Gemfile": "gem 'rspec'\n", "Gemfile.lock": "", "spec/a_spec.rb": spec("A", passes="")}).commit()
    with trial_of(repo.root) as trial:
        tree = trial.suite.locked_again(trial.tree({"Gemfile": GEMFILE}))
        assert "minitest (" in trial.objects.read(tree, "Gemfile.lock")
        assert outcomes(trial.suite.run(tree)) == {"spec/a_spec.rb::A > passes": "passed"}
        with pytest.raises(Unlockable):
            trial.suite.locked_again(trial.tree({"Gemfile": "gem 'rspec', '>= 999'\n"}))
