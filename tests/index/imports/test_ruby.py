def test_requires(resolved):
    files = {
        "lib/acme/json.rb": "",
        "lib/acme/money.rb": "",
        "test/helper.rb": "",
        "test/unit/money_test.rb": """
            require "acme/money"
            require "helper"
            require_relative "../../lib/acme/json.rb"
            require "json"
        """,
    }
    assert resolved(files, "test/unit/money_test.rb") == [
        *("lib/acme/money.rb *", "test/helper.rb *", "lib/acme/json.rb *", None),
    ]
