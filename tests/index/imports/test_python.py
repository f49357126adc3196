def test_relative_imports(resolved):
    files = {
        "shop/__init__.py": "VERSION = 1\n",
        "shop/money.py": "",
        "shop/pay/__init__.py": "",
        "shop/pay/types.py": "",
        "shop/pay/service.py": """
            from . import types
            from .types import Payment
            from ..money import *
            from .. import VERSION
            from ..... import nothing
            from .missing import thing
        """,
    }
    assert resolved(files, "shop/pay/service.py") == [
        "shop/pay/types.py",
        "shop/pay/types.py Payment",
        "shop/money.py *",
        "shop/__init__.py VERSION",
        None,
        None,
    ]


def test_src_layout_and_namespace_packages(resolved):
    files = {
        "src/acme/pay/service.py": "",
        "tests/test_pay.py": "import acme.pay.service\nfrom acme.pay import service\nimport acme\n",
    }
    assert resolved(files, "tests/test_pay.py") == ["src/acme/pay/service.py", "src/acme/pay/service.py", None]


def test_a_package_does_not_hide_the_libraries_that_its_modules_are_named_after(resolved):
    files = {
        "pkg/__init__.py": "",
        "pkg/json.py": "",
        "pkg/requests.py": "",
        "tests/fixtures/yaml/__init__.py": "",
        "pkg/app.py": "import json\nimport requests\nimport yaml\nimport pkg.json\n",
    }
    assert resolved(files, "pkg/app.py") == [None, None, None, "pkg/json.py"]


def test_scripts_see_their_siblings_only(resolved):
    files = {
        "tools/common.py": "",
        "tools/json.py": "",
        "other/extra.py": "",
        "tools/redis.py": "import common\nimport extra\nimport json\nimport redis\n",
    }
    assert resolved(files, "tools/redis.py") == ["tools/common.py", None, None, None]


def test_a_monorepo_prefers_the_importers_own_root(resolved):
    files = {
        "libs/core/pyproject.toml": "",
        "libs/core/acme/core/ids.py": "",
        "services/a/app/__init__.py": "",
        "services/a/app/db.py": "",
        "services/b/app/__init__.py": "",
        "services/b/app/db.py": "",
        "services/b/app/main.py": "from app import db\nfrom acme.core.ids import new_id\n",
    }
    assert resolved(files, "services/b/app/main.py") == ["services/b/app/db.py", "libs/core/acme/core/ids.py new_id"]


def test_a_package_wins_over_a_module_and_code_over_a_stub(resolved):
    files = {"a.py": "", "a/__init__.py": "", "b.pyi": "", "b.py": "", "c.pyi": "", "main.py": "import a, b, c\n"}
    assert resolved(files, "main.py") == ["a/__init__.py", "b.py", "c.pyi"]
