"""A project's own test runner, which reports in JUnit. It takes a tenth of pytest's time to start."""

import os
import runpy
import sys
from glob import glob
from xml.etree.ElementTree import Element, ElementTree, SubElement

sys.path.insert(0, "src")
suite = Element("testsuite")
for path in sorted(glob("tests/test_*.py")):
    module = path.removesuffix(".py").replace("/", ".")
    for name, test in runpy.run_path(path).items():
        if name.startswith("test_"):
            case = SubElement(suite, "testcase", classname=module, name=name)
            try:
                test()
            except SystemExit:
                raise
            except BaseException as error:
                SubElement(case, "failure", message=f"{type(error).__name__}: {error}")
if report := os.environ.get("OUTRIDER_JUNIT"):
    ElementTree(suite).write(report)
sys.exit(suite.find("*/failure") is not None)
