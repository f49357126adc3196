"""Implementations, calls that go through something else, and doubts about a list of callers."""

import pytest

from outrider.index.graph import Graph
from outrider.index.store import read_index


@pytest.fixture
def about(repo):
    """Writes the files, and gives what a method of the graph says of each name."""

    def ask(files, question, *names):
        def work(index):
            graph = Graph(index)
            return [[label(found) for found in question(graph, graph.lookup(name)[0])] for name in names]

        return read_index(repo.write(files).root, work)

    def label(found):
        if hasattr(found, "target"):
            return f"{found.source.name} through {found.target.definition.qualified_name}"
        return found.definition.qualified_name if hasattr(found, "definition") else found.reason

    return ask


GO = {
    "go.mod": "module shop\n",
    "fares/fares.go": """
        package fares
        type Named interface {
            Name() string
        }
        type Fares interface {
            Named
            Price(from, to int) (cents int, err error)
        }
        func Quote(all []Fares) {
            for _, fares := range all {
                fares.Price(1, 2)
                fares.Name()
            }
        }
    """,
    "flat/flat.go": """
        package flat
        type Label struct{}
        func (l Label) Name() string { return "" }
        type Flat struct {
            Label
        }
        func (f *Flat) Price(a int, b int) (int, error) { return 2, nil }
        type OtherParameters struct {
            Label
        }
        func (o OtherParameters) Price(a string, b int) (int, error) { return 2, nil }
        type Nameless struct{}
        func (n Nameless) Price(a, b int) (int, error) { return 2, nil }
    """,
}


def test_go_types_implement_the_interfaces_whose_methods_they_have(about):
    assert about(GO, Graph.implementations, "Fares", "Fares.Price", "Label.Name") == [["Flat"], ["Flat.Price"], []]
    assert about(GO, Graph.implemented, "Flat", "Nameless.Price") == [["Label", "Fares", "Named"], []]
    assert about(GO, Graph.indirect_callers, "Flat.Price", "Label.Name") == [
        ["Quote through Fares.Price"],
        ["Quote through Named.Name"],
    ]


def test_rust_impls_count_wherever_they_stand(about):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/lib.rs": """
            mod flat;
            pub trait Fares {
                fn price(&self) -> u8;
            }
            pub struct Flat;
            pub struct Own;
            impl Own {
                fn price(&self) -> u8 { 1 }
            }
            fn boxed(fares: Box<dyn Fares>) { fares.price(); }
            fn bounded<F: Fares>(fares: &F) { fares.price(); }
        """,
        "src/flat.rs": "use crate::{Fares, Flat};\nimpl Fares for Flat {\n    fn price(&self) -> u8 { 2 }\n}\n",
    }
    assert about(files, Graph.implementations, "Fares", "Fares.price") == [["Flat"], ["Flat.price"]]
    assert about(files, Graph.implemented, "Flat", "Own.price") == [["Fares"], []]
    assert about(files, Graph.indirect_callers, "Flat.price") == [
        ["boxed through Fares.price", "bounded through Fares.price"]
    ]


def test_java_overloads_anonymous_classes_and_inherited_implementations(about):
    source = """
        interface Fares {
            int price(int zones);
        }
        class Base {
            public int price(int zones) { return 1; }
        }
        class Joined extends Base implements Fares {}
        abstract class Overloading implements Fares {
            int price(int zones, int age) { return 1; }
        }
        enum Kind implements Fares {
            FREE {
                public int price(int zones) { return 0; }
            }
        }
        class Maker {
            Fares make() {
                return new Fares() {
                    public int price(int zones) { return 3; }
                };
            }
        }
    """
    assert about({"A.java": source}, Graph.implementations, "Fares.price") == [
        ["Base.price", "FREE.price", "make.price"]
    ]


def test_typescript_classes_under_other_names_and_typed_objects(about):
    files = {
        "fares.ts": "export default interface Fares {\n  price(): number\n}\n",
        "flat.ts": """
            import Tariff from './fares'
            export class Flat implements Tariff {
              price() { return 2 }
            }
            export const free: Tariff = {
              price: () => 0,
            }
            export const unrelated = {
              price: () => 0,
            }
        """,
    }
    assert about(files, Graph.implementations, "Fares", "Fares.price") == [["Flat"], ["Flat.price", "free.price"]]


def test_only_calls_that_can_reach_an_override_are_its_callers(about):
    source = """
        class Base:
            def save(self): ...
            def commit(self):
                self.save()
        class Left(Base):
            def save(self):
                super().save()
                Base.save(self)
        class Right(Base):
            def close(self):
                self.save()
        def store(row: Base, right: Right):
            row.save()
        def store_right(right: Right):
            right.save()
    """
    assert about({"a.py": source}, Graph.indirect_callers, "Left.save") == [
        ["commit through Base.save", "store through Base.save"]
    ]


def test_a_python_protocol_needs_no_base(about):
    source = """
        class Fares(Protocol):
            def price(self): ...
            def name(self): ...
        class Flat:
            def price(self): ...
            def name(self): ...
        class Half:
            def price(self): ...
    """
    assert about({"a.py": source}, Graph.implementations, "Fares", "Fares.price") == [["Flat"], ["Flat.price"]]


def test_a_mixins_call_reaches_every_type_that_mixes_it_in(about):
    source = """
        module Helpers
          def redirect
            halt 302
          end
        end
        class Parent
          def halt(code); end
        end
        class One < Parent
          include Helpers
        end
        class Two
          include Helpers
          def halt(code); end
        end
        class Apart
          def halt(code); end
        end
    """
    through = ["redirect through Helpers"]
    found = about({"a.rb": source}, Graph.indirect_callers, "Parent.halt", "Two.halt", "Apart.halt")
    assert found == [through, through, []]


def test_calls_through_an_alias_or_a_wrapper(about):
    files = {
        "card.tsx": "function Plain() {}\nexport const Card = memo(forwardRef(Plain))\n",
        "page.tsx": "import { Card } from './card'\nfunction Page() { return <Card /> }\n",
        "fare.py": "def fare(): ...\nprice = fare\ndef quote():\n    price()\n",
        "fare.rb": "class A\n  def cost(a); end\n  alias_method :sum, :cost\n  def bill\n    sum(1)\n  end\nend\n",
    }
    assert about(files, Graph.indirect_callers, "Plain", "fare", "cost") == [
        ["Page through Card"],
        ["quote through price"],
        ["bill through A.sum"],
    ]


def test_doubts(about):
    files = {
        "app.py": '''
            from http.server import BaseHTTPRequestHandler
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self): ...
            class Plain:
                @staticmethod
                def unused():
                    """unused is only talked about."""
                def get(self): ...
                def on_open(self): ...
                def fire(self, event):
                    getattr(self, f"on_{event}")
                def __len__(self): ...
            def nightly(): ...
            def passed(): ...
            def run(unknown):
                unknown.get()
                schedule("app.nightly", passed, "unused is a word here")
        ''',
        "README.md": "unused\n",
    }
    names = ("unused", "do_GET", "get", "on_open", "__len__", "nightly", "passed")
    assert about(files, Graph.doubts, *names) == [
        [],
        ["overrides_outside"],
        ["unresolved_calls"],
        ["looked_up"],
        ["implicit"],
        ["named_in_text"],
        ["passed_as_value"],
    ]


def test_a_field_that_is_given_several_types_has_their_base(about):
    source = """
        class Display:
            def start(self): ...
        class Bar(Display):
            def start(self): ...
        class Spinner(Display):
            def start(self): ...
        class Download:
            def show(self, size):
                if size:
                    self.display = Bar()
                else:
                    self.display = Spinner()
                self.display.start()
    """
    assert (
        about({"a.py": source}, Graph.indirect_callers, "Bar.start", "Spinner.start")
        == [["show through Display.start"]] * 2
    )
