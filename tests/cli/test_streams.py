import json
import os
import shlex
import subprocess

import pytest

from support import OUTRIDER

COMMANDS = ["find charge", "find charge -k 3 --json", "issues list", "completion zsh", "dashboard --export -", "--help"]


def run(repo, line):
    command = f"{shlex.join(OUTRIDER)} {line}"
    return subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_output_that_cannot_be_written_is_an_error_of_one_line(indexed_shop, command, redirection):
    if redirection == ">/dev/full" and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    done = run(indexed_shop, f"{command} {redirection}")
    assert done.returncode == 1
    assert done.stderr.startswith("outrider: Standard output can't be written") and done.stderr.count("\n") == 1


def test_the_work_is_done_though_its_result_cannot_be_shown(shop):
    run(shop, "issues add Refunds >&-")
    assert [each["title"] for each in json.loads(run(shop, "issues list --json").stdout)] == ["Refunds"]


@pytest.mark.parametrize("command", ["explore charge --json", "discover --no-internet --json"])
def test_a_closed_standard_error_stops_nothing(shop, command):
    done = run(shop, f"{command} 2>&-")
    assert done.returncode == 0 and json.loads(done.stdout)


@pytest.mark.parametrize("command", ["find charge", "issues list"])
def test_a_reader_that_has_gone_is_no_error(indexed_shop, command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        line = [*OUTRIDER, *command.split()]
        done = subprocess.run(line, cwd=indexed_shop.root, stdout=pipe, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
