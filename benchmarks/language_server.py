"""Asks where names lead: a language server, in just enough of its protocol, or javac."""

import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

Location = tuple[str, int, int]  # path, line from 1, column in UTF-16 units; the path is "" outside the checkout


class LanguageServer:
    def __init__(self, process: subprocess.Popen[bytes], root: Path) -> None:
        self._process, self._root = process, root
        self._requests = 0
        folder = {"uri": root.as_uri(), "name": root.name}
        options = {"diagnosticsDelay": "1h", "tsserver": {"useSyntaxServer": "never"}}
        start = {"rootUri": root.as_uri(), "workspaceFolders": [folder], "initializationOptions": options}
        self._ask("initialize", [{**start, "processId": None, "capabilities": {}}])
        self._send(method="initialized", params={})
        self._send(method="workspace/didChangeConfiguration", params={"settings": {}})
        time.sleep(10)  # pyright lists the files only while it is idle, and till then has no answers

    def locate(self, kind: str, path: str, language: str, places: list[tuple[int, int]]) -> list[list[Location]]:
        """The `definition` or the `implementation` of the name at each line and column of a file."""
        document = {"uri": (self._root / path).as_uri()}
        if must_open := language != "python":  # pyright answers for a closed file, and is slow to check an open one
            text = (self._root / path).read_text("utf-8-sig", errors="replace")
            opened = {**document, "languageId": language, "version": 1, "text": text}
            self._send(method="textDocument/didOpen", params={"textDocument": opened})
        questions = [
            {"textDocument": document, "position": {"line": line - 1, "character": column}} for line, column in places
        ]
        answers = self._ask(f"textDocument/{kind}", questions)
        if must_open:
            self._send(method="textDocument/didClose", params={"textDocument": document})
        return [[self._location(found) for found in answer or []] for answer in answers]

    def _location(self, found: dict[str, Any]) -> Location:
        path, start = Path(unquote(urlparse(found["uri"]).path)), found["range"]["start"]
        is_inside = path.is_relative_to(self._root) and "node_modules" not in path.parts
        return (str(path.relative_to(self._root)) if is_inside else "", start["line"] + 1, start["character"])

    def _ask(self, method: str, questions: list[dict[str, Any]]) -> list[Any]:
        answers = []
        for question in questions:
            self._requests += 1
            self._send(id=self._requests, method=method, params=question)
            while "method" in (message := self._receive()):
                if "id" in message:
                    self._send(id=message["id"], result=None)
            answers.append(message.get("result"))
        return answers

    def _send(self, **message: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self) -> dict[str, Any]:
        headers = {}
        while line := self._process.stdout.readline().strip():
            name, _, value = line.partition(b":")
            headers[name.lower()] = value
        if not headers:
            raise SystemExit("The language server ended.")
        return json.loads(self._process.stdout.read(int(headers[b"content-length"])))


class Javac:
    """Answers the same questions, from one run of the compiler. Libraries are taken from CLASSPATH."""

    def __init__(self, root: Path) -> None:
        paths = [str(path.relative_to(root)) for path in root.rglob("*.java") if path.name != "module-info.java"]
        program = ["java", str(Path(__file__).resolve().with_name("Resolved.java"))]
        printed = subprocess.check_output(program, input="\n".join(paths), cwd=root, text=True)
        self._answers: dict[tuple[str, str, int, int], list[Location]] = defaultdict(list)
        for row in printed.splitlines():
            kind, path, line, column, to_path, to_line, to_column = row.split("\t")
            self._answers[kind, path, int(line), int(column)].append((to_path, int(to_line), int(to_column)))

    def locate(self, kind: str, path: str, language: str, places: list[tuple[int, int]]) -> list[list[Location]]:
        return [self._answers[kind, path, line, column] for line, column in places]
