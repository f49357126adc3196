"""The scripted agent, hunter, researcher and test runner of the loop's benchmarks."""

import html
import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

ANSWERS = {
    "verify": {"verdict": "survived", "reason": "Scripted."},
    "review": {"verdict": "approve", "reason": "Scripted."},
    "define": {"issues": []},
    "cluster": {"clusters": []},
    "judge": {"judgments": [{"number": n, "verdict": "keep", "reason": "Scripted."} for n in range(9)]},
}


def agent(notes: str) -> None:
    role, prompt = os.environ["OUTRIDER_ROLE"], sys.stdin.read()
    if (given := Path(notes, role)).is_dir():
        if "\n# The last attempt\n" in prompt:
            sys.exit(print(json.dumps({"status": "needs-decision", "note": "Upstream has no other answer."})))
        for file in (path for path in given.rglob("*") if path.is_symlink() or path.is_file()):
            (target := file.relative_to(given)).parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy(file, target, follow_symlinks=False)
    elif role in ("test", "implement"):
        _mend_a_part(role, int(re.findall(r"value_(\d+)", prompt)[0]), Path(notes))
    elif role == "hunt":
        sys.exit(print(json.dumps({"findings": _hunt(prompt)})))
    own = Path(notes, f"{role}.json")
    print(own.read_text() if own.exists() else json.dumps(ANSWERS.get(role, "Done.")))


def _mend_a_part(role: str, n: int, notes: Path) -> None:
    """Each call also leaves a mark, so that work that was lost can be told."""
    mark = os.urandom(6).hex()
    Path("tests" if role == "test" else "src", f"{mark}.txt").write_text(mark)
    (notes / f"{mark}.txt").write_text(f"{role} {n}")
    if role == "test":
        _write_the_test(n)
    else:
        Path(f"src/part_{n}.py").write_text(f"def value_{n}():\n    return {n + 1}\n")


def _write_the_test(n: int) -> None:
    Path(f"tests/test_{n}.py").write_text(f"from part_{n} import value_{n}\n\nassert value_{n}() > 0\n")


def _hunt(prompt: str) -> list[dict[str, object]]:
    """It sees what the researcher overlooks: the functions of its area that return 0."""
    claims: list[dict[str, object]] = []
    for n in sorted({int(n) for n in re.findall(r"def value_(\d+)", prompt)}):
        if "return 0" in Path(path := f"src/part_{n}.py").read_text():
            _write_the_test(n)
            claim = {"title": f"value_{n} is zero", "path": path, "line": 2, "test_file": f"tests/test_{n}.py"}
            mend = {"old": "return 0", "new": "return 1"}
            claims.append(claim | {"expectation": {"kind": "property"}, "mend": [mend]})
    return claims


def researcher(most: str) -> None:
    wrong = [path for path in sorted(Path("src").glob("*.py")) if "-" in path.read_text()][: int(most)]
    usual = {"estimated_complexity": "small", "confidence": 0.8, "severity": "correctness"}
    found = [usual | {"title": f"value_{e.stem[5:]} is negative", "evidence": f"{e}:2 has the sign"} for e in wrong]
    print(json.dumps({"source": "planted", "proposals": found}))


def runner() -> None:
    """Starts in a tenth of pytest's time, so that Outrider's own work is most of a night."""
    sys.path.insert(0, "src")
    sys.dont_write_bytecode, cases = True, ""
    for path in sorted(Path("tests").glob("test_*.py")):
        try:
            runpy.run_path(str(path))
            cases += f'<testcase classname="tests" name="{path.stem}"/>'
        except Exception as error:
            failure = f'<failure message="{html.escape(repr(error))}"/>'
            cases += f'<testcase classname="tests" name="{path.stem}">{failure}</testcase>'
    Path(os.environ["OUTRIDER_JUNIT"]).write_text(f"<testsuite>{cases}</testsuite>")
    sys.exit("<failure" in cases)


if __name__ == "__main__":
    {"agent": agent, "researcher": researcher, "runner": runner}[sys.argv[1]](*sys.argv[2:])
