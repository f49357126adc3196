import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support import OUTRIDER

ACTIONLINT = shutil.which("actionlint")
WORKFLOW = Path(__file__).parents[1] / "docs/examples/outrider.yml"


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint")
def test_the_sample_workflow_passes_actionlint():
    done = subprocess.run([ACTIONLINT, WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_sample_workflows_command_writes_the_file_that_it_uploads(repo, tmp_path):
    *_, discover, upload = yaml.safe_load(WORKFLOW.read_text())["jobs"]["discover"]["steps"]
    repo.write({"app.py": "def total(items):\n    return sum(itmes)\n"}).commit()
    script = f'outrider() {{ {" ".join(OUTRIDER)} "$@" --no-internet; }}\n{discover["run"]}'
    environment = os.environ | discover["env"] | {"RUNNER_TEMP": str(tmp_path)}
    subprocess.run(script, shell=True, cwd=repo.root, env=environment, check=True)
    (run,) = json.loads(Path(upload["with"]["sarif_file"].replace("${{ runner.temp }}", str(tmp_path))).read_text())[
        "runs"
    ]
    assert "itmes" in run["results"][0]["message"]["text"]
