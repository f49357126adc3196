"""Which resolver serves which language."""

from outrider.index.imports.project import Project, Resolver
from outrider.index.imports.python import PythonResolver

_RESOLVERS: dict[tuple[str, ...], type[Resolver]] = {
    ("python",): PythonResolver,
}


def resolvers(project: Project) -> dict[str, Resolver]:
    made = {languages: make(project) for languages, make in _RESOLVERS.items()}
    return {language: resolver for languages, resolver in made.items() for language in languages}
