"""Getting the embedding model, from a hub or a folder."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from outrider.base.errors import OutriderError, UsageError, unwritable
from outrider.index.meaning import model_folder

DEFAULT = "Xenova/all-MiniLM-L6-v2"
NETWORK, TOKENIZER, FINGERPRINT = "model.onnx", "tokenizer.json", "sha256"
_DEFAULT_FINGERPRINT = "6ea94d8f890e7e0ec326cd8e75eacdcbed9611a0c3d7cbff4e5eac08969213a8"
_NETWORK_NAMES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def is_fetched() -> bool:
    return all((model_folder() / name).is_file() for name in (NETWORK, TOKENIZER, FINGERPRINT))


def fingerprint() -> str:
    return (model_folder() / FINGERPRINT).read_text()


def fetch(source: str) -> None:
    """`source` is a folder, or a model's name on the hub. The model in use is replaced only by one that works."""
    from outrider.index.meaning.embedder import Embedder

    folder = model_folder()
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix="fetching-") as scratch:
            given, staged = Path(source).expanduser(), Path(scratch, "model")
            _copy(given if given.is_dir() else _downloaded(source, Path(scratch, "download")), staged, source)
            if source == DEFAULT and (staged / FINGERPRINT).read_text() != _DEFAULT_FINGERPRINT:
                raise OutriderError(f"The hub's {DEFAULT} is not the one expected", remedy="give a folder that has it")
            Embedder(staged).vector("a first try")
            if folder.exists():
                folder.rename(Path(scratch, "former"))
            staged.rename(folder)
    except OSError as error:
        raise unwritable(folder, error, "set OUTRIDER_HOME to a folder that you can write to") from None


def _downloaded(name: str, folder: Path) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise UsageError(f"{name} is neither a folder nor a model's name", remedy=f"give one such as {DEFAULT}")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        for file in (TOKENIZER, _NETWORK_NAMES[0]):
            hf_hub_download(name, file, local_dir=folder, token=False)
    except Exception as error:  # the hub's client raises its own errors, and those of the libraries below it
        cause = f"{file} of {name} can't be fetched ({str(error.__cause__ or error).partition(chr(10))[0][:200]})"
        raise UsageError(cause, remedy="check the network, or give --meaning a folder that has the model") from None
    return folder


def _copy(given: Path, staged: Path, source: str) -> None:
    network = next((given / name for name in _NETWORK_NAMES if (given / name).is_file()), None)
    if not network or not (given / TOKENIZER).is_file():
        raise UsageError(f"{source} has no {TOKENIZER if network else NETWORK}", remedy="give a model in ONNX form")
    staged.mkdir()
    shutil.copyfile(network, staged / NETWORK)
    shutil.copyfile(given / TOKENIZER, staged / TOKENIZER)
    digest = hashlib.sha256((staged / NETWORK).read_bytes() + (staged / TOKENIZER).read_bytes())
    (staged / FINGERPRINT).write_text(digest.hexdigest())
