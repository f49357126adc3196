"""What a change may do to the build files of Cargo, Maven, Gradle and CMake, and what is detected from them."""

import pytest

from outrider.base.config.settings import LoopSettings, Settings
from outrider.ecosystems.detecting import ways_for
from outrider.ecosystems.files import only_registers_tests
from outrider.ecosystems.protocol import Project
from outrider.ecosystems.records import Commands
from outrider.proof.protected import Protection

FILES = {
    "Cargo.toml": '[package]\nname = "a"\n\n# Tests\n[[test]]\nname = "old"\n\n[dependencies]\nitoa = "1"\n',
    "pom.xml": """<?xml version="1.0" encoding="ISO-8859-1"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <version>1</version>
  <modules><module>a</module><module>b</module></modules>
  <properties><guava.version>30</guava.version><slow.version>none</slow.version></properties>
  <dependencies></dependencies>
  <build><plugins><plugin>
    <artifactId>maven-surefire-plugin</artifactId>
    <configuration><excludedGroups>${slow.version}</excludedGroups></configuration>
  </plugin></plugins></build>
</project>
""",
    "app/build.gradle.kts": """plugins { java }
version = "1.0"
dependencies {
    implementation("a:b:1") // for http://
}
tasks.test {
    useJUnitPlatform()
}
""",
    "gradle/more.gradle": "subprojects {\n  apply plugin: 'java'\n}\n",
    "settings.gradle": "include 'a', 'b'\n",
    "CMakeLists.txt": """project(a C)
option(A_BUILD_TESTS "Tests (all of them)" ON)
add_library(a a.c)
if(A_BUILD_TESTS)
  enable_testing()
  add_executable(old tests/old.c util.c)
  target_link_libraries(old a)
  add_test(NAME old COMMAND old)
  set(units parse print)
  foreach(unit ${units})
    add_executable(${unit} ${unit}.c)
    add_test(${unit} ${unit})
  endforeach()
  a_add_test(helped tests/helped.c)
  # end
endif()
""",
    "cmake/more.cmake": "add_test(NAME more COMMAND more)\n",
}
NEW_TEST = "add_executable(new tests/new.c)\ntarget_link_libraries(new PRIVATE a)\nadd_test(NAME new COMMAND new)\n"
REGISTERING = [
    ("Cargo.toml", "[dependencies]", '# Odd numbers\n[[test]]\nname = "new"\npath = "tests/a.rs"\n\n[dependencies]'),
    ("Cargo.toml", "# Tests\n", '# Tests\n[[test]]\nname = "new"\n\n'),
    ("CMakeLists.txt", "# end", f"# Odd numbers\n{NEW_TEST}set_tests_properties(new PROPERTIES TIMEOUT 5)"),
    ("CMakeLists.txt", "# end", "add_executable(new tests/new.c)\ngtest_discover_tests(new)"),
    ("CMakeLists.txt", "# end", "add_test(NAME again COMMAND old --odd)"),
    ("CMakeLists.txt", "# end", "target_sources(old PRIVATE tests/new.c)"),
    ("CMakeLists.txt", "# end", "a_add_test(new tests/new.c)"),
    ("CMakeLists.txt", "util.c)", "util.c\n    tests/new.c\n  )"),
    ("CMakeLists.txt", "parse print", "parse round print"),
]
ALLOWED = [
    ("Cargo.toml", 'itoa = "1"', 'itoa = "1"\nryu = "1"'),
    ("pom.xml", "</dependencies>", "<dependency><artifactId>x</artifactId></dependency></dependencies><!-- why -->"),
    ("pom.xml", ">30<", ">31<"),
    ("app/build.gradle.kts", "// for", '\n    testImplementation(platform("c:d:$dVersion"))\n    api(libs.guava) //'),
    ("app/build.gradle.kts", '"1.0"', '"1.1"'),
    ("gradle/more.gradle", "'java'\n", "'java'\n  dependencies {\n    api group: 'a', name: 'b', version: '1'\n  }\n"),
    ("CMakeLists.txt", "a a.c", "a a.c latest.c"),
    ("CMakeLists.txt", "util.c", "util.c more.c"),
    ("CMakeLists.txt", "(old a)", "(old a m)"),
    ("CMakeLists.txt", "add_library", "find_package(ZLIB)\nadd_executable(tool tool.c)\nadd_library"),
]
REFUSED = [
    ("Cargo.toml", 'name = "old"', 'name = "old"\ntest = false'),
    ("Cargo.toml", '[[test]]\nname = "old"', ""),
    ("Cargo.toml", "[dependencies]", '[[test]]\nname = "new"\nharness = false\n[dependencies]'),
    ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"),
    ("pom.xml", "<properties>", "<properties><maven.test.skip>true</maven.test.skip>"),
    ("pom.xml", "<properties>", "<properties><test>OtherTest</test>"),
    ("pom.xml", ">none<", ">all<"),
    ("pom.xml", "<configuration>", "<configuration><testFailureIgnore>true</testFailureIgnore>"),
    ("pom.xml", "<configuration>", "<configuration><excludes><exclude>A</exclude></excludes>"),
    ("pom.xml", "<module>b</module>", ""),
    ("pom.xml", "<build>", "<profiles><profile><id>a</id></profile></profiles><build>"),
    ("pom.xml", "</project>", ""),
    ("app/build.gradle.kts", "useJUnitPlatform()", "useJUnitPlatform()\n    ignoreFailures = true"),
    ("app/build.gradle.kts", "// for", "; tasks.test { enabled = false } //"),
    ("app/build.gradle.kts", "a:b:1", "a:b:${tasks.clear()}"),
    ("gradle/more.gradle", "'java'\n", "'java'\n  test.enabled = false\n"),
    ("gradle/more.gradle", "'java'\n", "'java'\n  dependencies { apply from: 'other.txt' }\n"),
    ("settings.gradle", ", 'b'", ""),
    ("CMakeLists.txt", "# end", "set_tests_properties(old PROPERTIES WILL_FAIL TRUE)"),
    ("CMakeLists.txt", "# end", f"{NEW_TEST}set_tests_properties(new old PROPERTIES DISABLED TRUE)"),
    ("CMakeLists.txt", "# end", "set_property(TEST old PROPERTY DISABLED TRUE)"),
    ("CMakeLists.txt", "# end", "target_compile_definitions(old PRIVATE main=other)"),
    ("CMakeLists.txt", "add_library", "add_definitions(-DNDEBUG)\nadd_library"),
    ("CMakeLists.txt", "add_library", "macro(add_test)\nendmacro()\nadd_library"),
    ("CMakeLists.txt", "add_test(NAME old COMMAND old)", ""),
    ("CMakeLists.txt", "add_test(NAME old COMMAND old)", "if(FALSE)\nadd_test(NAME old COMMAND old)\nendif()"),
    ("CMakeLists.txt", "COMMAND old", "COMMAND true"),
    ("CMakeLists.txt", "tests/old.c", "empty.c"),
    ("CMakeLists.txt", "parse print", "parse"),
    ("CMakeLists.txt", '" ON)', '" OFF)'),
    ("cmake/more.cmake", "add_test", "# add_test"),
]


def objection(path, old, new):
    return Protection(Settings(), Commands()).objection(path, old.encode(), new.encode())


@pytest.mark.parametrize("change", REGISTERING + ALLOWED + REFUSED, ids=lambda change: f"{change[0]} {change[2][:60]}")
def test_a_build_file_may_gain_tests_sources_and_dependencies_but_not_steer_the_tests(change):
    path, taken, put = change
    assert taken in FILES[path]
    for line_end, mark in (("\n", ""), ("\r\n", "\ufeff")):
        old, new = (text.replace("\n", line_end) for text in (FILES[path], FILES[path].replace(taken, put)))
        assert bool(objection(path, mark + old, mark + new)) == (change in REFUSED)
        assert only_registers_tests(path, old, new) == (change in REGISTERING)


@pytest.mark.parametrize(
    "path",
    [
        *(".mvn/maven.config", "mvnw", "gradlew", "gradle/wrapper/gradle-wrapper.properties", "a/gradle.properties"),
        *("buildSrc/src/main/kotlin/Rules.kt", "src/test/resources/junit-platform.properties", "CTestCustom.cmake"),
    ],
)
def test_what_only_steers_the_tests_is_protected_whole(path):
    assert objection(path, "", "a") == "it is test configuration"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pom.xml": "", "mvnw": "", "build.gradle": ""}, [("", "./mvnw", "mvn")]),
        ({"pom.xml": "<module>", "a/pom.xml": "", "a/src/test/java/ATest.java": ""}, [("", "mvn", "mvn", "mvn")]),
        ({"api/gradlew": "", "api/build.gradle": "", "api/src/test/A.kt": ""}, [("api", "./gradlew", "gradle")]),
        ({"android/build.gradle": ""}, []),
        ({"CMakeLists.txt": "project(a)\n# enable_testing()\n"}, []),
        ({"CMakeLists.txt": "PROJECT(a)", "a/CMakeLists.txt": "project(b)\ninclude(CTest)"}, [("", "cmake", "cmake")]),
    ],
)
def test_each_build_is_one_project_with_its_wrapper_first(files, expected, tmp_path):
    found = ways_for(LoopSettings(), Project(files, lambda path: files.get(path, ""), tmp_path))
    assert [(ways[0].folder, *(way.test.split()[0] for way in ways)) for ways in found] == expected
