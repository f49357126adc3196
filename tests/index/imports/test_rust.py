def test_the_module_tree(resolved):
    files = {
        "src/lib.rs": "mod net;\nmod util;\n",
        "src/util.rs": "",
        "src/util/text.rs": "",
        "src/net/mod.rs": "mod tcp;\n",
        "src/net/tcp/frame.rs": "",
        "src/net/tcp.rs": """
            mod frame;
            use crate::util::{self, text::trim};
            use super::Socket;
            use super::super::inline::Thing;
            use self::frame::*;
            use util::text;
            use std::io;
        """,
    }
    assert resolved(files, "src/net/tcp.rs") == [
        "src/net/tcp/frame.rs",
        "src/util.rs",
        "src/util/text.rs trim",
        "src/net/mod.rs Socket",
        "src/lib.rs inline.Thing",
        "src/net/tcp/frame.rs *",
        "src/util/text.rs",
        None,
    ]


def test_inline_modules(resolved):
    files = {
        "src/lib.rs": "",
        "src/net/support/mock.rs": "",
        "src/net.rs": """
            mod support {
                mod mock;
                use super::*;
                use super::super::Root;
            }
            use support::mock::Fake;
        """,
    }
    assert resolved(files, "src/net.rs") == [
        *("src/net/support/mock.rs", "src/net.rs *", "src/lib.rs Root", "src/net/support/mock.rs Fake"),
    ]


def test_workspace_crates(resolved):
    files = {
        "core/Cargo.toml": '[package]\nname = "acme-core"\n',
        "core/src/lib.rs": "",
        "core/src/ids.rs": "",
        "odd/Cargo.toml": '[package]\nname = "odd"\n[lib]\npath = "lib.rs"\n',
        "odd/lib.rs": "",
        "broken/Cargo.toml": "[package\n",
        "app/Cargo.toml": '[dependencies]\neven = { package = "odd", path = "../odd" }\n',
        "app/tests/support/mod.rs": "",
        "app/tests/pay.rs": "mod support;\nuse acme_core::ids::Id;\nuse even::run;\nuse broken::x;\n",
    }
    assert resolved(files, "app/tests/pay.rs") == [
        "app/tests/support/mod.rs",
        "core/src/ids.rs Id",
        "odd/lib.rs run",
        None,
    ]


def test_a_file_with_no_name_is_nobodys_parent(resolved):
    assert resolved({".rs": "", "mod.rs": "use crate::A;\n"}, "mod.rs") == ["mod.rs A"]
