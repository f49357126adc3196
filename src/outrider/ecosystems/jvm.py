"""Maven and Gradle. Their test command must be configured."""

from outrider.ecosystems.protocol import Ecosystem


class Jvm(Ecosystem):
    build_files = r"pom\.xml|[^/]+\.gradle(\.kts)?"
