"""In the sources below, `-> A, B` in a line's comment lists all that the line uses. `&A` is a use that is no call."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outrider.index.graph import Graph
from outrider.index.store import read_index


@pytest.fixture
def ask(repo):
    return lambda files, question: read_index(repo.write(files).root, lambda index: question(Graph(index)))


@pytest.fixture
def check(repo):
    """Compares the last file's uses with its comments, and sees that each target lists the use among its own."""

    def work(index, path):
        lines = index.lines(path)
        expected = {
            (number, name)
            for number, line in enumerate(lines, 1)
            if (comment := re.search(r"(?:#|//|--) -> (.*)", line))
            for name in comment[1].split(", ")
        }
        edges = Graph(index).uses(path, 1, len(lines))
        assert sorted({(edge.line, label(edge, expected)) for edge in edges}) == sorted(expected)
        assert [edge for edge in edges if edge not in Graph(index).references(edge.target)] == []

    def label(edge, expected):
        name = ("&" if edge.arguments is None else "") + edge.target.definition.qualified_name
        placed = f"{name}@{edge.target.path}"
        return placed if (edge.line, placed) in expected else name

    return lambda files: read_index(repo.write(files).root, lambda index: work(index, list(files)[-1]))


def places(edges):
    return [(edge.path, edge.line, edge.source and edge.source.qualified_name, edge.arguments) for edge in edges]


SHOP = {
    "shop/__init__.py": "from .pay.service import charge as pay_now, Service\n",
    "shop/pay/__init__.py": "",
    "shop/pay/repo.py": """
        class Repo:
            def get(self, key): ...
            def save(self, row): ...
            def purge_expired(self): ...

        def open_repo() -> "Repo": ...
        def make_repo() -> Repo: ...
    """,
    "shop/pay/service.py": """
        TIMEOUT = 30

        class Base:
            def log_attempt(self): ...
            def run(self): ...

        class Service(Base):
            def __init__(self): ...
            def charge(self, amount): ...

        def charge(amount, retries=1): ...
    """,
}


def test_python_imports_aliases_and_modules(check):
    source = """
        import shop.pay.service
        import shop.pay.repo as storage
        from shop import (
            pay_now,
            Service as Payments,
        )
        from shop.pay import service
        from elsewhere import charge

        pay_now(1)  # -> charge
        service.charge(service.TIMEOUT)  # -> charge, &TIMEOUT
        shop.pay.service.charge(1)  # -> charge
        Payments().charge(1)  # -> Service, Service.charge
        print(storage.Repo, "pay_now")  # -> &Repo
        charge(1)
        handlers = [pay_now]  # -> &charge
    """
    check(SHOP | {"app.py": source})


def test_python_self_super_and_declared_types(check):
    source = """
        from shop.pay.repo import Repo, make_repo
        from shop.pay.service import Service

        class Retrying(Service):  # -> &Service
            def __init__(self, backup: Repo):  # -> &Repo
                super().__init__()  # -> Service.__init__
                self.repo = Repo()  # -> Repo
                self.backup = backup
                self.cache = {}

            def run(self, unknown):
                self.log_attempt()  # -> Base.log_attempt
                super().run()  # -> Base.run
                self.repo.get(1)  # -> Repo.get
                self.backup.get(1)  # -> Repo.get
                made = make_repo()  # -> make_repo
                made.get(1)  # -> Repo.get
                self.cache.get(1)
                unknown.get(1)
                unknown.purge_expired()  # -> Repo.purge_expired
    """
    check(SHOP | {"app.py": source})


def test_python_locals_hide_names(check):
    source = """
        import os
        from shop.pay.service import charge

        def given(charge):
            return charge(1)

        def assigned():
            charge = print
            charge(1)

        def looped(all):
            for charge in all:
                charge(1)

        def plain(other):
            os.purge_expired()
            other.charge(1)
            dict(charge=1)
            return charge(1)  # -> charge
    """
    check(SHOP | {"app.py": source})


def test_python_diamonds_follow_the_method_resolution_order(check):
    source = """
        class Top:
            def run(self): ...
        class Left(Top): ...  # -> &Top
        class Right(Top):  # -> &Top
            def run(self): ...
        class Bottom(Left, Right):  # -> &Left, &Right
            def go(self):
                self.run()  # -> Right.run
    """
    check({"app.py": source})


def test_cycles_end(check):
    files = {
        "a.py": "from b import *\nfrom b import ghost, B\nclass A(B): ...\n",
        "b.py": "from a import *\nfrom a import ghost, A\nclass B(A): ...\ndef real(): ...\n",
        "app.py": """
            from a import ghost, real, A
            ghost()
            real()  # -> real
            A().missing()  # -> A
            def loop():
                x = y.next()
                y = x.next()
                y.go()
        """,
    }
    check(files)


def test_typescript(check):
    files = {
        "lib/store.ts": """
            export const LIMIT = 5;
            export interface Row { id: number }
            export class Base { flush() {} }
            export class Store extends Base {
              static open(): Store { return new Store(); }
              get(id: number) {}
            }
            export default function connect() {}
            export function close() {}
        """,
        "lib/index.ts": 'export * from "./store";\nexport { close as shut, default as dial } from "./store";\n',
        "app.ts": """
            import link from "./lib/store";
            import * as lib from "./lib";
            import { Store, shut, dial, LIMIT, type Row } from "./lib";

            class App extends Store {  // -> &Store
              constructor(private readonly other: Store) {}  // -> &Store
              run(rows: Row[], map: Map<string, number>) {  // -> &Row
                this.flush();  // -> Base.flush
                this.other.get(LIMIT);  // -> Store.get, &LIMIT
                const store = Store.open();  // -> &Store, Store.open
                store.get(1);  // -> Store.get
                map.get("LIMIT");
                rows.forEach((shut) => shut());
                return { LIMIT: 1 };
              }
            }
            export function main() {
              link();  // -> connect
              dial();  // -> connect
              shut();  // -> close
              lib.close();  // -> close
            }
        """,
    }
    check(files)


def test_javascript_with_require(check):
    files = {
        "lib/create.js": "module.exports = create;\nfunction create() {}\n",
        "lib/utils.js": "exports.flatten = function () {};\nfunction pad() {}\nmodule.exports.pad = pad;\n",
        "index.js": 'module.exports = require("./lib/create");\n',
        "app.js": """
            const make = require("./");
            const utils = require("./lib/utils");
            const { pad } = require("./lib/utils");
            const path = require("path");
            make();  // -> create
            utils.flatten();  // -> flatten
            pad();  // -> pad
            path.flatten();
        """,
    }
    check(files)


GO = {
    "go.mod": "module example.com/shop\n",
    "store/store.go": """
        package store
        const Limit = 5
        type Base struct{}
        type Store struct {
            Base
        }
        func New() (made *Store, err error) { return nil, nil }
    """,
    "store/methods.go": """
        package store
        func (s *Store) Get(id int) {}
        func (b Base) Close() {}
    """,
    "store/unused.go": "package store\nfunc Unused() {}\n",
    "helper.go": "package main\nfunc helper() {}\n",
    "other/helper.go": "package other\nfunc helper() {}\n",
    "main.go": """
        package main
        import (
            "errors"
            "net/http"
            "example.com/shop/store"
        )
        type App struct {
            db *store.Store  // -> &Store
        }
        func (a *App) run(header http.Header) {  // -> &App
            helper()  // -> helper@helper.go
            s, _ := store.New()  // -> New
            s.Get(store.Limit)  // -> Store.Get, &Limit
            a.db.Close()  // -> Base.Close
            header.Get("x")
            errors.New("x")
        }
    """,
}


def test_go(check):
    check(GO)


def test_rust(check):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/lib.rs": "mod store;\nmod extra;\npub use store::Store;\npub fn version() {}\n",
        "src/store.rs": """
            pub const LIMIT: u8 = 5;
            pub struct Store;
            impl Store {
                pub fn new() -> Self { Store }
                pub fn get(&self) {}
            }
        """,
        "src/extra.rs": "use crate::Store;\nimpl Store {\n    pub fn len(&self) {}\n}\n",
        "src/app.rs": """
            use crate::{store::LIMIT, Store as Db};
            struct App {
                db: std::sync::Arc<Db>,  // -> &Store
            }
            impl App {  // -> &App
                fn run<'a>(&self, items: Vec<&'a u8>) {
                    self.db.get();  // -> Store.get
                    let db = Db::new();  // -> &Store, Store.new
                    db.len();  // -> Store.len
                    items.len();
                    Vec::new();
                    Self::stop(LIMIT);  // -> App.stop, &LIMIT
                    crate::version();  // -> version
                    shop::version();  // -> version
                }
                fn stop(code: u8) {}
            }
            fn helper() {}
            mod tests {
                use super::*;
                fn works() {
                    helper();  // -> helper
                    super::helper();  // -> helper
                }
            }
        """,
    }
    check(files)


def test_java(check):
    files = {
        "core/Store.java": """
            package core;
            public class Store {
                public static final int LIMIT = 5;
                public Store() {}
                public static Store open() { return null; }
                public void get(int id) {}
            }
        """,
        "app/Base.java": "package app;\nclass Base {\n  void flush() {}\n}\n",
        "other/Base.java": "package other;\nclass Base {\n  void flush() {}\n}\n",
        "app/App.java": """
            package app;
            import core.Store;
            import static core.Store.open;
            class App extends Base {  // -> &Base@app/Base.java
                private final Store store = new Store();  // -> Store
                void run(java.util.List<String> names) {
                    flush();  // -> Base.flush@app/Base.java
                    store.get(Store.LIMIT);  // -> Store.get, &Store, &Store.LIMIT
                    open().get(1);  // -> Store.open, Store.get
                    names.get(0);
                    core.Store.open();  // -> &Store, Store.open
                }
            }
        """,
    }
    check(files)


def test_overloads_are_told_apart_by_their_arguments(ask):
    source = """
        class A {
            void put(Map<String, Integer> all) {}
            void put(String key, int value) {}
            void run() { put("a", 1); }
        }
    """
    edges = ask({"A.java": source}, lambda graph: graph.uses("A.java", 4, 4))
    assert [edge.target.definition.line for edge in edges] == [3]


C = {
    "include/net.h": "#define LIMIT 5\nint net_open(int port);\n",
    "src/unix/net.c": "static int helper(void) { return 0; }\nint net_open(int port) { return helper(); }\n",
    "src/win/net.c": "int net_open(int port) { return 0; }\n",
    "src/main.c": """
        #include "net.h"
        int main(void) {
            helper();
            state->net_open(1);
            return net_open(LIMIT);  // -> net_open, &LIMIT
        }
    """,
}


def test_c(check):
    check(C)


def test_each_platforms_variant_of_a_c_function_has_the_callers(ask):
    callers = ask(C, lambda graph: places(graph.callers(graph.lookup("src/win/net.c:net_open")[0])))
    assert callers == [("src/main.c", 5, "main", 1)]


def test_cpp(check):
    files = {
        "store.h": """
            namespace shop {
            class Store {
             public:
              void get(int id);
              void flush() {}
            };
            inline void reset() {}
            }
        """,
        "store.cpp": '#include "store.h"\nnamespace shop {\nvoid Store::get(int id) { flush(); }\n}\n',
        "main.cpp": """
            #include "store.h"
            void run(shop::Store* store, std::ostream& out) {  // -> &Store
              store->get(1);  // -> Store.get@store.cpp
              store->flush();  // -> Store.flush
              out.flush();
              shop::reset();  // -> reset
              std::reset();
            }
        """,
    }
    check(files)


def test_csharp(check):
    files = {
        "Core/Store.cs": """
            namespace Shop.Core;
            public partial class Store {
                public static Store Open() { return null; }
            }
        """,
        "Core/Store.Reads.cs": "namespace Shop.Core;\npublic partial class Store {\n  public void Get(int id) {}\n}\n",
        "Base.cs": "namespace Shop;\npublic class Base {\n  protected void Flush() {}\n}\n",
        "App/App.cs": """
            using Shop.Core;
            namespace Shop.App;
            class Runner : Base {  // -> &Base
                void Run(Cache cache) {
                    Flush();  // -> Base.Flush
                    base.Flush();  // -> Base.Flush
                    var store = Store.Open();  // -> &Store, Store.Open
                    store.Get(1);  // -> Store.Get
                    cache.Get(1);
                }
            }
        """,
    }
    check(files)


def test_ruby(check):
    files = {
        "lib/shop/store.rb": """
            module Shop
              LIMIT = 5
              class Store
                def self.open(path); end
                def get(id); end
              end
              class Base
                def flush; end
              end
            end
        """,
        "lib/other.rb": "module Other\n  class Store\n    def get(id); end\n  end\nend\n",
        "lib/shop/app.rb": """
            module Shop
              class App < Base  # -> &Shop.Base
                def initialize
                  @store = Store.new  # -> Shop.Store, &Shop.Store
                end
                def run(hash)
                  flush()  # -> Base.flush
                  @store.get(LIMIT)  # -> Store.get@lib/shop/store.rb, &Shop.LIMIT
                  hash.get(1)
                  File.open("x")
                  Store.open("x")  # -> &Shop.Store, Store.open
                end
              end
            end
        """,
    }
    check(files)


def test_php(check):
    files = {
        "src/Core/Store.php": """
            <?php
            namespace Shop\\Core;
            class Store {
                const LIMIT = 5;
                public static function open(): self {}
                public function get($id) {}
            }
        """,
        "src/Base.php": "<?php\nnamespace Shop;\nclass Base {\n  function flush() {}\n}\n",
        "src/App.php": """
            <?php
            namespace Shop;
            use Shop\\Core\\Store as Db;
            class App extends Base {  // -> &Base
                private Db $db;  // -> &Store
                function run($other) {
                    $this->flush();  // -> Base.flush
                    parent::flush();  // -> Base.flush
                    $this->db->get(Db::LIMIT);  // -> Store.get, &Store, &Store.LIMIT
                    $made = new Db();  // -> Store
                    $made->get(1);  // -> Store.get
                    $other->get(1);
                    \\Shop\\Core\\Store::open();  // -> &Store, Store.open
                }
            }
        """,
    }
    check(files)


def test_elixir_modules(check):
    files = {
        "lib/store.ex": "defmodule Shop.Store do\n  def get(id), do: id\n  def put_row(id), do: id\nend\n",
        "lib/app.ex": """
            defmodule App do
              def run(all) do
                Store.get(1)  # -> Store.get
                Map.get(all, 1)
                put_row(1)  # -> Store.put_row
              end
            end
        """,
    }
    check(files)


def test_without_imports_a_name_must_be_defined_once(check):
    files = {
        "a.sh": "deploy() { :; }\nusage() { :; }\n",
        "b.sh": "usage() { :; }\n",
        "c.py": "def deploy(): ...\n",
        "main.sh": "deploy now  # -> deploy@a.sh\nusage\n",
    }
    check(files)


def test_callers_carry_their_place_and_obey_keep(ask):
    files = SHOP | {
        "app.py": "from shop import pay_now\n\ndef post():\n    pay_now(1, 2)\n\npay_now(3)\nhandler = pay_now\n",
        "tests/test_pay.py": "from shop.pay.service import charge\ncharge(1)\n",
    }

    def question(graph):
        (charge,) = graph.lookup("service.charge")
        return places(graph.callers(charge)), places(graph.callers(charge, lambda path: path != "app.py"))

    in_tests = [("tests/test_pay.py", 2, None, 1)]
    assert ask(files, question) == ([("app.py", 4, "post", 2), ("app.py", 6, None, 1), *in_tests], in_tests)


def test_constructions_call_the_constructor_and_any_use_counts_for_a_type(ask):
    files = SHOP | {"app.py": "from shop import Service\nService()\nisinstance(1, Service)\n"}
    found = ask(files, lambda graph: [places(graph.callers(*graph.lookup(name))) for name in ("__init__", "Service")])
    assert found == [[("app.py", 2, None, 0)], [("app.py", 2, None, 0), ("app.py", 3, None, None)]]


def test_imports_and_importers_go_through_re_exports(ask):
    files = SHOP | {"app.py": "from shop import pay_now\n", "other.py": "import shop\n"}
    assert ask(files, lambda graph: graph.imports("app.py")) == ["shop/pay/service.py"]
    assert ask(files, lambda graph: graph.importers("shop/pay/service.py")) == ["app.py", "shop/__init__.py"]
    assert ask(files, lambda graph: graph.importer_count("shop/__init__.py")) == 2


def test_of_a_package_only_the_used_files_are_imported(ask):
    assert ask(GO, lambda graph: graph.imports("main.go")) == ["helper.go", "store/store.go"]
    assert ask(GO, lambda graph: graph.importers("store/store.go")) == ["main.go", "store/methods.go"]
    assert ask(GO, lambda graph: graph.importers("store/unused.go")) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("charge", ["Service.charge", "charge"]),
        ("charge()", ["Service.charge", "charge"]),
        ("Service.charge", ["Service.charge"]),
        ("Service::charge", ["Service.charge"]),
        ("Service#charge", ["Service.charge"]),
        ("pay.service.charge", ["charge"]),
        ("pay/service.py:Service.charge", ["Service.charge"]),
        ("shop/pay/service.py::Base::run", ["Base.run"]),
        ("Service.log_attempt", ["Base.log_attempt"]),
        ("shop.pay_now", ["charge"]),
        ("repo.py:charge", []),
        ("Repo.charge", []),
        ("::", []),
    ],
)
def test_lookup(ask, name, expected):
    assert [each.definition.qualified_name for each in ask(SHOP, lambda graph: graph.lookup(name))] == expected


def test_member_follows_imports(ask):
    found = ask(SHOP, lambda graph: [graph.member("shop/__init__.py", name) for name in ("pay_now", "nothing")])
    assert (found[0].path, found[0].definition.line, found[1]) == ("shop/pay/service.py", 11, None)


def test_broken_source_gives_edges_to_real_definitions_only(repo):
    sources = SHOP | GO | C
    sources |= {f"x.{ending}": "class A extends A { A a; f(a: A) { a.f().a(A); } }" for ending in ("ts", "java", "cs")}
    sources |= {"x.rs": "mod m { use super::*; use self::m::*; fn f() { m::g(); } }", "x.rb": "class A < A\n A.f\nend"}
    noise = st.sampled_from([*"(){}<>\"'`.:@\r\f", "", "/*", "::", "é", "self.", "\n"])

    def work(index):
        graph = Graph(index)
        for path in index.files:
            for edge in graph.uses(path, 1, 100):
                assert edge.target.definition in index.outline(edge.target.path).definitions
                assert all(each.target == edge.target for each in graph.callers(edge.target))
            assert {*graph.imports(path), *graph.importers(path)} <= index.files.keys() - {path}

    @settings(max_examples=20)
    @given(st.integers(0, 300), st.integers(0, 8), noise)
    def check(place, length, inserted):
        cuts = {path: place % (len(text) + 1) for path, text in sources.items()}
        repo.write(
            {path: text[: cuts[path]] + inserted + text[cuts[path] + length :] for path, text in sources.items()}
        )
        read_index(repo.root, work)

    check()


def test_an_import_within_a_function_hides_the_files_own_name(check):
    own = "def parse():\n    from real import parse\n    return parse()  # -> parse@real.py\n"
    check({"real.py": "def parse(): ...\n", "old.py": own})


def test_a_bare_name_is_never_an_objects_method(check):
    check({"a.ts": "function make({ m: move }) {\n  return {\n    move() {\n      move()\n    },\n  }\n}\n"})


def test_exports_under_other_names(check):
    files = {
        "fare.ts": "function zoneFare() {}\nexport { zoneFare as price }\n",
        "old.js": "function roundUp() {}\nmodule.exports = { round: roundUp }\n",
        "Card.tsx": "const Card = () => <p />\nexport default connect((state) => pick(state))(memo(Card))\n",
        "store.ts": "import { price } from './fare'\nexport default createStore(price)\n",
        "app.tsx": """
            import { price as cost } from './fare'
            import * as fare from './fare'
            import Shown from './Card'
            import store from './store'
            const { round } = require('./old')
            cost(store)  // -> zoneFare
            fare.price()  // -> zoneFare
            round()  // -> roundUp
            render(<Shown />)  // -> Card
        """,
    }
    check(files)


def test_python_types_through_collections_loops_and_results(check):
    source = """
        from shop.pay.repo import Repo, open_repo

        def made():
            return Repo()  # -> Repo

        def run(listed: list[Repo], keyed: dict[str, Repo | None], other):  # -> &Repo
            listed[0].get(1)  # -> Repo.get
            for number, repo in enumerate(sorted(listed)):
                repo.get(1)  # -> Repo.get
            for key, value in keyed.items():
                value.get(1)  # -> Repo.get
                key.get(1)
            for row in made():  # -> made
                made().get(1)  # -> made, Repo.get
            with open_repo() as opened:  # -> open_repo
                opened.get(1)  # -> Repo.get
            other = both = Repo()  # -> Repo
            both.get(1)  # -> Repo.get
            other = unknown()
            if isinstance(other, Repo):  # -> &Repo
                other.get(1)  # -> Repo.get
    """
    check(SHOP | {"app.py": source})


def test_typescript_types_through_callbacks_casts_and_blocks(check):
    source = """
        class Store {
          get() {}
        }
        interface Parts { store: Store }  // -> &Store
        let shared: Store  // -> &Store
        function run(stores: Store[], parts: Parts, thing: unknown, map: Map<string, number>) {  // -> &Store, &Parts
          stores.filter(Boolean).forEach((one) => one.get())  // -> Store.get
          const { store: own } = parts
          own.get();  // -> Store.get
          (thing as Store).get()  // -> &Store, Store.get
          if (thing) {
            const map = new Store()  // -> Store
            map.get()  // -> Store.get
          }
          map.get()
        }
    """
    check({"a.ts": source})


def test_java_calls_fit_their_overloads_and_generics(check):
    source = """
        class Node {
            String attr(String key) {}
            void get() {}
        }
        class Element extends Node {  // -> &Node
            Node parent;  // -> &Node
            Element parent() {}  // -> &Element
            Element attr(String key, String value) {}  // -> &Element
            <T extends Node> void run(List<Element> all, T bounded, Object any) {  // -> &Node, &Element
                attr("a").get();  // -> Node.attr
                parent().attr("a", "b").get();  // -> Element.parent, Element.attr, Node.get
                all.get(0).parent();  // -> Element.parent
                all.stream().map(one -> one.parent());  // -> Element.parent
                bounded.get();  // -> Node.get
                ((Node) any).get();  // -> &Node, Node.get
            }
        }
    """
    check({"A.java": source})


def test_functions_that_are_unpacked_from_an_object(check):
    files = {
        "db.ts": "function query() {}\nexport default { query }\n",
        "shop.ts": """
            function touch() {}
            export function useShop() {
              const open = () => {}
              const hidden = () => {}
              return { open, touch, close() {} }
            }
        """,
        "page.ts": """
            import db from './db'
            import { useShop } from './shop'
            const { query } = db
            function Page({ hidden }) {
              const {
                open, touch, close,
              } = useShop()  // -> useShop
              open()  // -> useShop.open
              touch()  // -> touch
              close()  // -> useShop.close
              query()  // -> query
              hidden()
            }
        """,
    }
    check(files)


def test_types_in_doc_comments(check):
    source = """
        <?php
        class Store {
            function get() {}
        }
        class App {
            /** @var Store */
            protected $store;
            /** @return Store[] */
            function all() {}
            function run() {
                $this->store->get();  // -> Store.get
                foreach ($this->all() as $one) {  // -> App.all
                    $one->get();  // -> Store.get
                }
            }
        }
    """
    check({"a.php": source})


def test_a_tests_title_hides_no_function_and_export_lists_pass_imports_on(check):
    files = {
        "src/fare.ts": "export function zoneFare() {}\n",
        "src/all.ts": "import { zoneFare } from './fare'\nexport { zoneFare as price }\n",
        "src/fare.test.ts": """
            import { price } from './all'
            it('price', () => {
              price()  // -> zoneFare
            })
        """,
    }
    check(files)


def test_a_callbacks_parameter_has_the_type_that_its_name_usually_has(check):
    files = {
        "context.ts": """
            export class Context {
              json() {}
            }
            export function log(c: Context) {}
            export function check(c: Context) {}
        """,
        "app.ts": """
            serve((c) => c.json())  // -> Context.json
            serve((reply) => reply.json())
        """,
    }
    check(files)


def test_a_call_through_an_embedded_interface_may_end_in_its_implementations(ask):
    source = """
        package x
        type Fare interface{ Price() int }
        type Flat struct{}
        func (Flat) Price() int { return 1 }
        type Wrapped struct{ Fare }
        type Outer struct{ *Wrapped }
        type Own struct{ Fare }
        func (Own) Price() int { return 2 }
        func once(w Wrapped) int { return w.Price() }
        func twice(o Outer) int { return o.Price() }
        func hidden(o Own) int { return o.Price() }
    """
    files = {"go.mod": "module x\n", "a.go": source}
    edges = ask(files, lambda graph: graph.indirect_callers(graph.lookup("Flat.Price")[0]))
    assert [edge.source.name for edge in edges] == ["once", "twice"]


@pytest.mark.parametrize(("opening", "closing"), [("{", "}"), ("defineComponent({", "})")])
def test_this_is_the_object_that_has_no_name(check, opening, closing):
    source = """
        <script>
        register({
          tax() {},
        })
        export default OPENING
          mounted() {
            this.fare()  // -> fare
            this.tax()
          },
          methods: {
            quote() { return this.fare() },  // -> fare
            fare() { return 1 },
          },
        CLOSING
        </script>
    """
    check({"Quote.vue": source.replace("OPENING", opening).replace("CLOSING", closing)})
