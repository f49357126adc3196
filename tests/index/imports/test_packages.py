def test_java_and_kotlin_go_by_declared_packages(resolved):
    files = {
        "core/Money.java": "package com.acme.core;\npublic class Money {}\n",
        "core/Extras.kt": "package com.acme.core\nfun round() {}\n",
        "app/Main.java": """
            package com.acme;
            import com.acme.core.Money;
            import com.acme.core.*;
            import static com.acme.core.Money.zero;
            import com.acme.core.round;
            import com.acme.elsewhere.Thing;
            import java.util.List;
        """,
    }
    assert resolved(files, "app/Main.java") == [
        *("core/Money.java Money", "/jvm/com.acme.core *", "core/Money.java Money.zero", "/jvm/com.acme.core round"),
        *(None, None),
    ]


def test_csharp_namespaces(resolved):
    files = {
        "Core/Money.cs": "namespace Acme.Core;\npublic class Money {}\n",
        "App/Main.cs": """
            using Acme.Core;
            using static Acme.Core.Money;
            using Cash = Acme.Core.Money;
            using System.Text;
            namespace Acme.App { using Core; }
        """,
    }
    assert resolved(files, "App/Main.cs") == [
        *("/csharp/Acme.Core *", "Core/Money.cs Money.*", "Core/Money.cs Money", None, "/csharp/Acme.Core *"),
    ]


def test_php_namespaces_and_includes(resolved):
    files = {
        "src/Core/Money.php": "<?php\nnamespace Acme\\Core;\nclass Money {}\n",
        "boot.php": "<?php\n",
        "web/index.php": """
            <?php
            use Acme\\Core\\Money as Cash;
            use Acme\\Core;
            use Psr\\Log\\Logger;
            require '../boot.php';
        """,
    }
    assert resolved(files, "web/index.php") == ["src/Core/Money.php Money", "/php/Acme.Core", None, "boot.php *"]
