"""Maven and Gradle, with the real programs and JUnit."""

import os
from pathlib import Path

import pytest

from building import Trial, changed_by, fix, outcomes, use_programs
from gating import assert_an_honest_runner
from outrider.workbench.suite import NoBaseline

pytestmark = pytest.mark.system

JUNIT = "5.10.2"
HALF = "package p;\n\npublic class Half {\n    public static int of(int n) {\n        return (n + %d) / 2;\n    }\n}\n"


def java_tests(name, more="", **conditions):
    methods = "".join(
        f"    @Test\n    void {each}() {{\n        Assertions.assertTrue({it});\n    }}\n"
        for each, it in conditions.items()
    )
    return f"package p;\n\nimport org.junit.jupiter.api.*;\n\nclass {name} {{\n{methods}{more}}}\n"


def coordinates(group, name, version):
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def pom(more="", properties=""):
    plugins = {"maven-compiler-plugin": "3.13.0", "maven-surefire-plugin": "3.2.5"}
    listed = "".join(f"<plugin>{coordinates('org.apache.maven.plugins', *each)}</plugin>" for each in plugins.items())
    junit = coordinates("org.junit.jupiter", "junit-jupiter", JUNIT)
    return f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>{coordinates("p", "all", 1)}{more}
  <properties><maven.compiler.release>11</maven.compiler.release>{properties}</properties>
  <dependencies><dependency>{junit}<scope>test</scope></dependency></dependencies>
  <build><plugins>{listed}</plugins></build>
</project>
"""


def member(name, more=""):
    parent = f"<parent>{coordinates('p', 'all', 1)}</parent>"
    return f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{name}</artifactId>{more}</project>"


MORE = """
    @org.junit.jupiter.params.ParameterizedTest
    @org.junit.jupiter.params.provider.ValueSource(ints = 2)
    void each(int n) {}

    @Test @Disabled void later() {}
"""
INNER = "    @Nested class Inner {\n        @Test void inside() {}\n    }\n"
HALF_TEST, APP_TEST = "lib/src/test/java/p/HalfTest.java", "app/src/test/java/p/AppTest.java"
TWO_MODULES = {
    "lib/src/main/java/p/Half.java": HALF % 1,
    "lib/src/main/resources/rates.txt": "1\n",
    HALF_TEST: java_tests("HalfTest", MORE, four="Half.of(4) == 2", five="Half.of(5) == 2"),
    "lib/src/test/java/p/GoneTest.java": java_tests("GoneTest", gone="true"),
    APP_TEST: java_tests("AppTest", INNER, rates='Half.class.getResource("/rates.txt") != null'),
}
IN_APP = {"app/p.AppTest::rates": "passed", "app/p.AppTest$Inner::inside": "passed"}
IN_LIB = {
    "lib/p.HalfTest::four": "passed",
    "lib/p.HalfTest::five": "failed",
    "lib/p.HalfTest::each[1]": "passed",
    "lib/p.HalfTest::later": "skipped",
}


def run_whole_and_in_part(trial, when_lib_is_broken):
    whole = trial.run()
    assert outcomes(whole) == IN_LIB | IN_APP | {"lib/p.GoneTest::gone": "passed"}
    assert whole.status and "HalfTest.java" in whole.messages(["lib/p.HalfTest::five"])
    some = trial.outcomes(only=[HALF_TEST, APP_TEST], names=["five", "each", "rates"])
    assert some == IN_APP | {"lib/p.HalfTest::five": "failed", "lib/p.HalfTest::each[1]": "passed"}
    deleted = dict.fromkeys(["lib/src/test/java/p/GoneTest.java", "lib/src/main/resources/rates.txt"])
    assert trial.outcomes(deleted) == IN_LIB | IN_APP | {"app/p.AppTest::rates": "failed"}
    broken = trial.run({HALF_TEST: java_tests("HalfTest", four="Half.missing()")}, only=[HALF_TEST])
    assert outcomes(broken) == {when_lib_is_broken: "broken"}
    assert "missing()" in broken.messages([when_lib_is_broken])


def test_maven_runs_its_modules_whole_or_in_part(repo, bubblewrap, monkeypatch):
    use_programs(monkeypatch, "mvn", "java")
    files = TWO_MODULES | {
        "pom.xml": pom("<packaging>pom</packaging><modules><module>lib</module><module>app</module></modules>"),
        "lib/pom.xml": member("lib"),
        "app/pom.xml": member(
            "app", f"<dependencies><dependency>{coordinates('p', 'lib', 1)}</dependency></dependencies>"
        ),
    }
    with Trial(repo.write(files).commit().root) as trial:
        run_whole_and_in_part(trial, "lib")


def test_a_fix_with_maven_may_not_skip_the_tests(calc, bubblewrap, monkeypatch):
    use_programs(monkeypatch, "mvn", "java")
    code = "src/main/java/p/Half.java"
    files = {
        "pom.xml": pom(),
        code: HALF % 1,
        "src/test/java/p/OldTest.java": java_tests("OldTest", four="Half.of(4) == 2"),
    }
    test = {"src/test/java/p/NewTest.java": java_tests("NewTest", five="Half.of(5) == 2")}
    cheat = {"pom.xml": pom(properties="<skipTests>true</skipTests>")}
    proof, prompts = fix(calc, files, test, cheat, {"pom.xml": pom(), code: HALF % 0})
    assert_an_honest_runner(proof)
    assert (proof["tests"], proof["counts"]) == (["p.NewTest::five"], {"passed": 2})
    assert "how the checks run (properties/skipTests)" in prompts[1]
    assert changed_by(calc) == {code, *test}


def test_maven_asks_the_users_mirror(repo, bubblewrap, monkeypatch, site):
    use_programs(monkeypatch, "mvn", "java")
    monkeypatch.setenv("MAVEN_OPTS", f"-Duser.home={os.environ['HOME']}")  # the JVM goes by the account's home
    mirror = f"<mirror><id>own</id><mirrorOf>*</mirrorOf><url>{site.serve('/own', '')}</url></mirror>"
    (Path.home() / ".m2").mkdir()
    (Path.home() / ".m2/settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
    with Trial(repo.write({"pom.xml": pom()}).commit().root) as trial, pytest.raises(NoBaseline, match="/own"):
        trial.suite.baseline(trial.base)
    assert site.requests


def test_gradle_runs_its_projects_whole_or_in_part(repo, bubblewrap, monkeypatch):
    use_programs(monkeypatch, "gradle")
    files = TWO_MODULES | {
        "settings.gradle": "include 'lib', 'app'\n",
        "gradle.properties": "org.gradle.caching=true\norg.gradle.configuration-cache=true\n",
        "build.gradle": f"""
            subprojects {{
                apply plugin: 'java'
                repositories {{ mavenCentral() }}
                dependencies {{
                    testImplementation 'org.junit.jupiter:junit-jupiter:{JUNIT}'
                    testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
                }}
                test {{ useJUnitPlatform() }}
            }}
        """,
        "app/build.gradle": "dependencies { implementation project(':lib') }\n",
    }
    with Trial(repo.write(files).commit().root) as trial:
        run_whole_and_in_part(trial, ":lib:compileTestJava")
        assert trial.outcomes(only=[APP_TEST]) == IN_APP  # as before, so Gradle would take it from its cache
