"""The parts of a pom.xml that decide how tests run."""

import re
from typing import Any
from xml.etree import ElementTree

# Any plug-in can run code in the build, so all are guarded.
_GUARDED = (
    *("modules", "subprojects", "packaging", "profiles", "parent/groupId", "parent/artifactId", "parent/relativePath"),
    *("build/plugins", "build/pluginManagement", "build/extensions", "build/directory", "build/outputDirectory"),
    *("build/testSourceDirectory", "build/testOutputDirectory", "build/testResources"),
)
# Plug-ins read their options from properties too. Only these kinds are known to be none.
_PLAIN_PROPERTY = re.compile(
    r"(?i).*version.*|ver\..*|revision|project\.(build|reporting)\.\w+|maven\.compiler\.(source|target|release)"
)


def guarded_parts(text: str) -> dict[str, Any]:
    if not text.strip():
        return {}
    project = ElementTree.fromstring(text.lstrip())
    for element in project.iter():
        element.tag = element.tag.rpartition("}")[2]
    for profile in project.findall("profiles/profile"):
        for dependencies in (*profile.findall("dependencies"), *profile.findall("dependencyManagement")):
            profile.remove(dependencies)
    found: dict[str, Any] = {path: list(map(_plain, own)) for path in _GUARDED if (own := project.findall(path))}
    used_by_guarded = set(re.findall(r"\$\{([^}]+)\}", str(found)))
    versions = {(element.text or "").strip() for element in project.findall(".//dependency/version")}
    for element in project.findall("properties/*"):
        is_a_version = f"${{{element.tag}}}" in versions and re.fullmatch(r"\d+\.[\w.-]+", (element.text or "").strip())
        if element.tag in used_by_guarded or not (is_a_version or _PLAIN_PROPERTY.fullmatch(element.tag)):
            found[f"properties/{element.tag}"] = _plain(element)
    return found


def _plain(element: ElementTree.Element) -> list[Any]:
    """Without comments and layout."""
    return [element.tag, element.attrib, (element.text or "").split(), *map(_plain, element)]
