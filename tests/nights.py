"""Nights that ship as many changes as a test wants, each in files of its own."""

_TEST = """
n = re.search(r"value (\\d+) is wrong", prompt)[1]
test = f"from calc.value_{n} import value\\n\\n\\ndef test_{n}():\\n    assert value() > 0\\n"
write(f"tests/test_value_{n}.py", test)
"""
_FIX = """
n = re.search(r"value (\\d+) is wrong", prompt)[1]
swap(f"src/calc/value_{n}.py", "-", "")
"""


def path_of(number):
    return f"src/calc/value_{number}.py"


class Nights:
    """Issue N is about `path_of(N)`."""

    def __init__(self, calc, values=8, **by_role):
        self.calc, self.git, self._filed = calc, calc.repo.git, 0
        calc.repo.write({path_of(n): f"def value():\n    return -{n}\n" for n in range(1, values + 1)}).commit()
        scripts = {"test": _TEST, "implement": _FIX}
        calc.agent(**{role: scripts.get(role, "") + by_role.get(role, "") for role in scripts | by_role}).offer()

    def night(self, prompt, changes, *flags):
        for _ in range(changes):
            self.calc.run("issues", "add", self._next_title())
        return self.calc.run("loop", prompt, "--max-iterations", 1, "--no-initial-handoff", *flags)

    def fix(self):
        return self.calc.run("fix", self._next_title())

    def commit_of(self, number):
        return next(issue["commit"] for issue in self.calc.status()["issues"] if issue["issue"] == number)

    def is_fixed(self, number, at="main"):
        return "-" not in self.git("show", f"{at}:{path_of(number)}")

    def advice(self):
        lines = self.calc.run("status").stdout.partition("Next:")[2].splitlines()
        return [line.partition("#")[0].strip().removeprefix("outrider ") for line in lines]

    def _next_title(self):
        self._filed += 1
        return f"value {self._filed} is wrong"
