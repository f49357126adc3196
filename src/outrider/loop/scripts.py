"""Trust covers the scripts in the user's checkout. A sandbox has its own copies, which may differ."""

from pathlib import Path

from msgspec.structs import replace

from outrider.base.branches import refs_of
from outrider.base.config import load_config
from outrider.base.config.scripts import scripts_in
from outrider.base.config.settings import ResearcherSettings, Settings
from outrider.base.config.trust import mark, trusted_scripts
from outrider.base.errors import UsageError
from outrider.base.repository import Repository
from outrider.loop.records import Sandbox
from outrider.workbench.objects import Objects


def require_trusted_scripts(repository: Repository, objects: Objects, sandbox: Sandbox) -> None:
    """The base may have changes that the checkout has not, above all when it was just fetched."""
    config, checkout = load_config(repository), repository.primary
    marks = trusted_scripts(repository, config.guarded)
    own = objects.commit_of("HEAD")
    if marks is None or not config.is_trusted or not own:
        return
    scripts = scripts_in(config.guarded, checkout)
    names_by_file = {script.resolve(): str(script.relative_to(checkout)) for script in scripts}
    names_by_file |= {script: str(script.relative_to(checkout)) for script in scripts}
    for tip in filter(objects.commit_of, refs_of(sandbox.base) if scripts else ()):
        start = objects.merge_base(tip, sandbox.head)
        for changed in objects.changes(objects.merge_base(own, start) or own, start) if start else ():
            name = names_by_file.get(checkout / changed.path)
            if name and changed.new and mark(name, objects.data(changed.new)) not in marks:
                raise UsageError(
                    f"{sandbox.base} has a change to {changed.path}, which a trusted command runs, and your checkout "
                    "has not: pull it or check it out, read it, and run `outrider trust` again."
                )


def with_the_users_scripts(settings: Settings, checkout: Path, root: Path) -> Settings:
    """A researcher runs the checkout's script where that under `root` is missing, or is not the same."""

    def located(researcher: ResearcherSettings) -> ResearcherSettings:
        scripts = scripts_in({"researchers": {"": {"command": researcher.command}}}, checkout)
        differing = [script for script in scripts if not _is_same(script, root / script.relative_to(checkout))]
        words = (str(checkout / word) if checkout / word in differing else word for word in researcher.command)
        return replace(researcher, command=tuple(words))

    return replace(
        settings, researchers={name: located(researcher) for name, researcher in settings.researchers.items()}
    )


def _is_same(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()
