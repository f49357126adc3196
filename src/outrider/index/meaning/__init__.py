"""Vectors for the meaning of the code, which are kept only for a repository where the user asked for them.

    CACHE/meaning/model/               the embedding model
                  REPOSITORY/vectors.db

This module is light. The others load the model's libraries.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from outrider.base.folders import cache_folder
from outrider.base.git import WorkTree
from outrider.index.cache import Place
from outrider.index.snapshot import Snapshot

if TYPE_CHECKING:
    from outrider.index.meaning.search import Nearness


def model_folder() -> Path:
    return cache_folder() / "meaning" / "model"


def vectors_folder(tree: WorkTree) -> Path:
    """Apart from the index, which is thrown away far more lightly."""
    return model_folder().with_name(Place.of(tree).repository.name)


def is_on(tree: WorkTree) -> bool:
    return vectors_folder(tree).is_dir() and model_folder().is_dir()


def nearness(index: Snapshot, text: str) -> "Nearness | None":
    """None without vectors. It never waits for one: those that are missing get made in the background."""
    if not is_on(index.tree):
        return None
    from outrider.index.meaning.search import Vectors

    return index.view(Vectors).near(text)
