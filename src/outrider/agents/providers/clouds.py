"""The logins of the clouds through which a CLI can reach its model. It gets one only if it is set to use that cloud."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Cloud(NamedTuple):
    variables: str  # a pattern
    folder: str  # in the home
    naming_files: tuple[str, ...]  # variables

    def files(self, environment: Mapping[str, str]) -> list[Path]:
        named = [Path(environment[name]).absolute() for name in self.naming_files if environment.get(name)]
        return [Path.home() / self.folder, *named]


AWS = Cloud(r"AWS_\w+", ".aws", ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"))
GOOGLE = Cloud(
    r"GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+)|GCLOUD_PROJECT|CLOUD_ML_REGION|VERTEX_\w+|CLOUDSDK_CONFIG",
    ".config/gcloud",
    ("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"),
)
AZURE = Cloud(r"AZURE_\w+", ".azure", ("AZURE_CONFIG_DIR", "AZURE_CLIENT_CERTIFICATE_PATH"))
