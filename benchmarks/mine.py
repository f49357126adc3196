"""Make ranking cases of a clone's fix commits: the message is the query, and the changed source is the answer.

uv run benchmarks/mine.py CLONE OWNER/NAME [--count N] > CASES.jsonl
"""

import argparse
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cases import Case

from outrider.base import git
from outrider.base.text import decode
from outrider.index.languages import language_of
from outrider.index.roles import role_of

SHORTEST_BODY = 200  # characters
MOST_FILES = 3


def mined(clone: Path, source: str) -> Iterator[Case]:
    log = git.Command(clone, "log", "-z", "--no-merges", "--max-count=5000", "--format=%H %P%n%B")
    for entry in map(decode, log.records()):
        commits, subject, body = (*entry.split("\n", 2), "")[:3]
        body = re.sub(r"(?m)^[\w-]+: .*\n?", "", body).strip()  # trailers
        if " " not in commits.strip() or len(body) < SHORTEST_BODY or not re.search(r"(?i)\bfix", subject):
            continue
        commit, parent = commits.split()
        diff = decode(git.Command(clone, "diff", "-U0", "--diff-filter=M", "--no-renames", parent, commit).output())
        changes = (each.partition("\n") for each in diff.split("\n--- a/")[1:])
        gold = [
            {"path": path, "lines": [max(1, int(line)) for line in re.findall(r"(?m)^@@ -(\d+)", hunks)]}
            for path, _, hunks in changes
            if language_of(path) and role_of(path, language_of(path)) == "source"
        ]
        if 0 < len(gold) <= MOST_FILES:
            title = subject.partition(": ")[2] or subject  # a prefix such as "fix(parser):" gives the place away
            yield {"id": commit, "source": source, "commit": parent, "query": f"{title}\n{body}", "gold": gold}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("source")
    parser.add_argument("--count", type=int, default=60)
    options = parser.parse_args()
    for case in islice(mined(options.clone, options.source), options.count):
        print(json.dumps(case))
