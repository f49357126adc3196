"""All ecosystems. Where a repository has several, their tests are run in this order."""

from outrider.ecosystems.go import Go
from outrider.ecosystems.javascript import JavaScript
from outrider.ecosystems.jvm.gradle import Gradle
from outrider.ecosystems.jvm.maven import Maven
from outrider.ecosystems.native import CMake
from outrider.ecosystems.php import Php
from outrider.ecosystems.protocol import Ecosystem
from outrider.ecosystems.python import Python
from outrider.ecosystems.records import Part
from outrider.ecosystems.ruby import Ruby
from outrider.ecosystems.rust import Rust

ECOSYSTEMS: tuple[Ecosystem, ...] = (
    Python(),
    Go(),
    Rust(),
    JavaScript(),
    Ruby(),
    Php(),
    Maven(),
    Gradle(),
    CMake(),
)


def ecosystem_of(part: Part) -> Ecosystem | None:
    return next((ecosystem for ecosystem in ECOSYSTEMS if ecosystem.name == part.ecosystem), None)
