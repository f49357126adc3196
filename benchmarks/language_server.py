"""Just enough of the Language Server Protocol to ask where names lead."""

import json
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

Location = tuple[str, int, int]  # path, line from 1, column in UTF-16 units; the path is "" outside the checkout


class LanguageServer:
    def __init__(self, process: subprocess.Popen[bytes], root: Path) -> None:
        self._process, self._root = process, root
        self._requests = 0
        folder = {"uri": root.as_uri(), "name": root.name}
        # Java's server is to read the sources as they lie, without running their build.
        java = {"import": {"maven": {"enabled": False}, "gradle": {"enabled": False}}, "autobuild": {"enabled": False}}
        options = {"settings": {"java": java}, "tsserver": {"useSyntaxServer": "never"}}
        start = {"rootUri": root.as_uri(), "workspaceFolders": [folder], "initializationOptions": options}
        self._ask("initialize", [{**start, "processId": None, "capabilities": {}}])
        self._send(method="initialized", params={})
        self._send(method="workspace/didChangeConfiguration", params={"settings": {"java": java}})

    def locate(self, kind: str, path: str, language: str, places: list[tuple[int, int]]) -> list[list[Location]]:
        """The `definition` or the `implementation` of the name at each line and column of a file."""
        document = {"uri": (self._root / path).as_uri()}
        if language.startswith("typescript"):  # the others answer for closed files, and would check an open one
            text = (self._root / path).read_text("utf-8-sig", errors="replace")
            opened = {**document, "languageId": language, "version": 1, "text": text}
            self._send(method="textDocument/didOpen", params={"textDocument": opened})
        questions = [
            {"textDocument": document, "position": {"line": line - 1, "character": column}} for line, column in places
        ]
        answers = self._ask(f"textDocument/{kind}", questions)
        if language.startswith("typescript"):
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
