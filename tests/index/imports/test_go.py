def test_modules_replacements_and_workspaces(resolved):
    files = {
        "go.work": "use ./app\nreplace example.com/old v1.0.0 => ./forks/old\n",
        "app/go.mod": b"\xef\xbb\xbfmodule example.com/app/v2\r\nreplace (\r\n\tgithub.com/x/y => ../y // x\r\n)\r\n",
        "app/store/store.go": "package store\n",
        "app/store/gen.go": "package main\n",
        "app/store/store_test.go": "package store_test\n",
        "app/log/log.go": "package log\n",
        "lib/go.mod": 'module "example.com/lib"\n',
        "lib/lib.go": "package library\n",
        "y/sub/sub.go": "package sub\n",
        "forks/old/old.go": "package old\n",
        "app/main.go": """
            package main
            import (
                "example.com/app/v2/store"
                . "example.com/lib"
                "github.com/x/y/sub"
                "example.com/old"
                "log"
                "example.com/library"
            )
        """,
    }
    assert resolved(files, "app/main.go") == [
        *("/go/app/store:store", "/go/lib:library *", "/go/y/sub:sub", "/go/forks/old:old"),
        *(None, None),
    ]
