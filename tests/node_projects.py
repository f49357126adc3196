"""Node, the runners that `.ci/run` installs, and a registry on loopback."""

import base64
import hashlib
import io
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

NODE_MODULES = os.environ.get("OUTRIDER_TEST_NODE_MODULES")
PATH = os.environ["PATH"]


def use_node(sealed, monkeypatch, *programs):
    """No package manager but npm is on PATH, unless it is named."""
    if not NODE_MODULES or not shutil.which("npm", path=PATH):
        pytest.skip("needs Node and the runners, which .ci/run installs")
    for name in ("node", "npm", "npx", "sh", "env", "sed", "dirname", "uname", "cp", "mkdir"):
        (sealed / "bin" / name).symlink_to(shutil.which(name, path=PATH))
    for name in programs:
        (sealed / "bin" / name).symlink_to(Path(NODE_MODULES, ".bin", name).resolve())
    monkeypatch.setenv("NODE_PATH", NODE_MODULES)


def manifest(test="", scripts=None, **fields):
    return json.dumps({"name": "half", "version": "1.0.0", "scripts": {"test": test} | (scripts or {})} | fields)


class Registry:
    def __init__(self, site, monkeypatch):
        self._site, self._versions = site, {}
        for name in ("npm_config_registry", "pnpm_config_registry", "YARN_REGISTRY"):
            monkeypatch.setenv(name, site.url)

    def publish(self, name, version):
        """A package that exports its version."""
        fields = {"name": name, "version": version}
        self._serve(fields, {"package.json": json.dumps(fields), "index.js": f"module.exports = '{version}';\n"})

    def publish_installed(self, name):
        """Gives its version."""
        folder = Path(NODE_MODULES, name)
        fields = json.loads((folder / "package.json").read_text())
        self._serve(
            fields, {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        )
        return fields["version"]

    def _serve(self, fields, files):
        name, version, packed = fields["name"], fields["version"], io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
            for path, content in files.items():
                data, entry = os.fsencode(content), tarfile.TarInfo(f"package/{path}")
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        data = packed.getvalue()
        dist = {
            "tarball": self._site.serve(f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz", data),
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(data).digest()).decode()}",
            "shasum": hashlib.sha1(data).hexdigest(),
        }
        versions = self._versions.setdefault(name, {})
        versions[version] = fields | {"dist": dist}
        times = dict.fromkeys(versions, "2020-01-01T00:00:00.000Z")
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions, "time": times}
        self._site.serve(f"/{name.replace('/', '%2f')}", listing, "application/json")
