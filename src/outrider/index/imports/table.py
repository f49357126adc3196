"""Which resolver serves which language."""

from outrider.index.imports.c import CResolver
from outrider.index.imports.go import GoResolver
from outrider.index.imports.javascript import JavaScriptResolver
from outrider.index.imports.packages import CSharpResolver, JvmResolver, PhpResolver
from outrider.index.imports.project import Project, Resolver
from outrider.index.imports.python import PythonResolver
from outrider.index.imports.ruby import RubyResolver
from outrider.index.imports.rust import RustResolver
from outrider.index.languages import COMPONENTS

_RESOLVERS: dict[tuple[str, ...], type[Resolver]] = {
    ("python",): PythonResolver,
    ("javascript", "typescript", "tsx", *COMPONENTS): JavaScriptResolver,
    ("go",): GoResolver,
    ("rust",): RustResolver,
    JvmResolver.languages: JvmResolver,
    CSharpResolver.languages: CSharpResolver,
    PhpResolver.languages: PhpResolver,
    ("c", "cpp"): CResolver,
    ("ruby",): RubyResolver,
}


def resolvers(project: Project) -> dict[str, Resolver]:
    made = {languages: make(project) for languages, make in _RESOLVERS.items()}
    return {language: resolver for languages, resolver in made.items() for language in languages}
