"""`outrider trust`: all that a repository wants trust for, and whether it has that."""

import json
import os
from collections.abc import Callable, Iterator

from msgspec import Struct

from outrider.base.config import included, load_config
from outrider.base.config.guarded import settings_in
from outrider.base.config.prompt_files import mark_of, needs_trust, prompt_files, untrusted_prompts
from outrider.base.config.scripts import scripts_in
from outrider.base.config.trust import give_trust
from outrider.base.repository import Repository


class Standing(Struct, frozen=True):
    path: str  # of the config
    trusted: bool  # all that follows
    settings: dict[str, object]
    scripts: list[str]
    settings_trusted: bool  # with those scripts
    prompts: dict[str, bool]  # whether each is trusted
    worktreeinclude: bool | None  # whether it is trusted; None if there is none


def trust_all(repository: Repository) -> None:
    """The user's untracked prompts too, so that committing them changes nothing."""
    guarded = load_config(repository).guarded
    marks = [mark_of(path) for path in (*prompt_files(repository), included.include_file(repository)) if path]
    if guarded or marks:
        give_trust(repository, guarded, marks)


def standing_of(repository: Repository, warn: Callable[[str], None]) -> Standing:
    config, untrusted = load_config(repository), untrusted_prompts(repository)
    file = included.include_file(repository)
    includes = included.is_trusted(repository, file) if file else None
    is_all_trusted = config.is_trusted and not untrusted and includes is not False
    if is_all_trusted:
        for warning in config.warnings:
            warn(warning)
    scripts = {str(script.relative_to(tree)) for tree in repository for script in scripts_in(config.guarded, tree)}
    prompts = [path for path in prompt_files(repository) if needs_trust(repository, path)]
    return Standing(
        path=str(repository.own("config.toml")),
        trusted=is_all_trusted,
        settings=settings_in(config.guarded),
        scripts=sorted(scripts),
        settings_trusted=config.is_trusted,
        prompts={os.path.relpath(path, repository.primary): path not in untrusted for path in prompts},
        worktreeinclude=includes,
    )


def standing_lines(standing: Standing) -> Iterator[str]:
    if standing.settings:
        yield f"{'Trusted' if standing.settings_trusted else 'Not trusted, and so ignored,'} in {standing.path}:"
        for key, value in standing.settings.items():
            yield f"  {key} = {json.dumps(value, ensure_ascii=False)}"
    if standing.scripts:
        yield "Scripts that these run, a change to which ends the trust:"
        yield from (f"  {name}" for name in standing.scripts)
    for is_trusted, heading in ((True, "Trusted prompts:"), (False, "Prompts that are not trusted, and so ignored:")):
        names = [name for name, state in standing.prompts.items() if state == is_trusted]
        if names:
            yield heading
            yield from (f"  {name}" for name in names)
    if standing.worktreeinclude is not None:
        verdict = "Trusted" if standing.worktreeinclude else "Not trusted, and so ignored"
        yield f"{verdict}: {included.INCLUDE_FILE}, which lets tests read the ignored files that it names."
    elif not standing.settings and not standing.prompts:
        yield f"Nothing in {standing.path} needs trust, and no prompt does."
