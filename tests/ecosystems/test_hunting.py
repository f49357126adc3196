"""What the ecosystems tell a hunt from a project's files and its tools' output."""

import json
from pathlib import Path

import pytest

from outrider.ecosystems.go import Go
from outrider.ecosystems.hunting import Unsupported
from outrider.ecosystems.javascript import JavaScript
from outrider.ecosystems.protocol import Places, Project, Site
from outrider.ecosystems.python import Python
from outrider.ecosystems.records import Part
from outrider.ecosystems.rust import Rust


def site_of(files, test=""):
    nowhere = Path("nowhere")
    project = Project(files, lambda path: files.get(path, ""), nowhere)
    return Site(project, Part(test=test), Places(nowhere, nowhere, nowhere, nowhere))


def with_script(test):
    return {"package.json": json.dumps({"scripts": {"test": test}})}


@pytest.mark.parametrize(
    ("ecosystem", "files", "test", "other"),
    [
        (Go(), {}, "go test ./...", "go test -shuffle=1 ./..."),
        (Python(), {}, "python manage.py test shop", "python manage.py test --reverse shop"),
        (JavaScript(), with_script("jest src && eslint ."), "npm test", "npx --no -- jest src --randomize --seed=1"),
        (
            JavaScript(),
            with_script("vitest"),
            "npm test",
            "npx --no -- vitest --run --sequence.shuffle --sequence.seed=1",
        ),
    ],
)
def test_another_order(ecosystem, files, test, other):
    assert ecosystem.reordering(site_of(files, test)).others[0] == other


@pytest.mark.parametrize("ecosystem", [Go(), Python(), JavaScript(), Rust()])
def test_a_runner_that_is_not_known_is_not_passed_over(ecosystem):
    with pytest.raises(Unsupported):
        ecosystem.reordering(site_of(with_script("mocha"), "make test"))


def test_the_file_of_a_go_test():
    files = {"go.mod": "module example.invalid/m\n", "a_test.go": "func TestIt(", "sub/b_test.go": "func TestIt("}
    assert Go().file_of_test("example.invalid/m/sub::TestIt/case", site_of(files).project) == "sub/b_test.go"


def test_only_complaints_that_can_be_bugs_are_read():
    files = {"package.json": '{"devDependencies": {"typescript": "5"}}', "tsconfig.json": "{}"}
    said = "a.ts(3,1): error TS2339: No such property.\na.ts(4,1): error TS6133: Unused.\n"
    assert list(JavaScript().type_checker(site_of(files)).read(said)) == [("a.ts", 3, "No such property.")]
    said = "# example.invalid/m\n./a.go:7:2: wrong format\nvet: ./b.go:1:1: undefined: C\n"
    assert list(Go().type_checker(site_of({})).read(said)) == [("./a.go", 7, "wrong format")]


def test_a_crate_that_needs_a_neighbour_is_not_built_against_the_published_one():
    with pytest.raises(Unsupported, match="another package"):
        Rust().release(site_of({"Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = { path = "b" }\n'}))
