def test_includes(resolved):
    files = {
        "include/acme/net.h": "",
        "src/common.h": "",
        "src/unix/internal.h": "",
        "src/win/internal.h": "",
        "src/win/time.h": "",
        "src/unix/tcp.c": """
            #include "internal.h"
            #include "common.h"
            #include "../win/time.h"
            #include <acme/net.h>
            #include <time.h>
        """,
    }
    assert resolved(files, "src/unix/tcp.c") == [
        *("src/unix/internal.h *", "src/common.h *", "src/win/time.h *", "include/acme/net.h *", None),
    ]
