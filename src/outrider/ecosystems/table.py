"""All ecosystems. Where a project has several, the tests of the first are run."""

from outrider.ecosystems.go import Go
from outrider.ecosystems.javascript import JavaScript
from outrider.ecosystems.jvm import Jvm
from outrider.ecosystems.native import Native
from outrider.ecosystems.php import Php
from outrider.ecosystems.protocol import Ecosystem
from outrider.ecosystems.python import Python
from outrider.ecosystems.ruby import Ruby
from outrider.ecosystems.rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (
    Python(),
    Go(),
    Rust(),
    JavaScript(),
    Ruby(),
    Php(),
    Jvm(),
    Native(),
)
