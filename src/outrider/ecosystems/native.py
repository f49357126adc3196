"""CMake and Meson. Their test command must be configured."""

from outrider.ecosystems.protocol import Ecosystem


class Native(Ecosystem):
    build_files = r"cmakelists\.txt|meson\.build"
