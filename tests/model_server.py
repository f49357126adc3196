"""A scripted model that speaks the protocols of the four agent CLIs.

    python model_server.py SCRIPT.json REQUESTS.jsonl COMMAND…

serves on a fixed port while the command runs, so it belongs in a network namespace of its own. The script has `tools`,
which the model uses one after another, or an HTTP `status` to fail with. The model's answer cites the line with a
mark that its tools returned, so a checked finding proves that the file was read. With `by_prompt`, the script is the
first whose key is in the request. The tool `find` is that of Outrider's MCP server, and takes a query for a path.
The tool `run` is the one that runs commands, and takes a command line.
With `until_offered`, the model just reads a file until the request has those words.
"""

import json
import re
import shlex
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8642
INPUT, CACHED, OUTPUT = 100, 40, 7  # the tokens that every reply reports


def final_text(request):
    found = re.search(r"# mark: \w+", request)
    cited = {"kind": "fact", "path": "src/net/wire.py", "start": 1, "end": 1, "quote": found[0] if found else "unread"}
    return f"Here it is.\n```json\n{json.dumps({'findings': [{'claim': 'The wire is marked.', **cited}]})}\n```"


def anthropic(tool, path, text, content):
    key = uuid.uuid4().hex
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": tool.capitalize(), "input": {}}
        arguments = {"file_path": path} | ({"content": content} if tool == "write" else {})
        if tool == "find":
            block["name"], arguments = "mcp__outrider__find", {"query": path}
        if tool == "run":
            block["name"], arguments = "mcp__workbench__run", {"command": path}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(tool, path, text, content):
    item = {"type": "message", "role": "assistant", "id": "m", "content": [{"type": "output_text", "text": text}]}
    if tool:
        command = json.dumps(
            {"cmd": f"cat {path}" if tool == "read" else f"printf %s {shlex.quote(content)} > {path}", "login": False}
        )
        item = {"type": "function_call", "call_id": f"call_{tool}", "name": "exec_command", "arguments": command}
        if tool == "find":
            item |= {"namespace": "mcp__outrider", "name": "find", "arguments": json.dumps({"query": path})}
        if tool == "run":
            item |= {"namespace": "mcp__workbench", "name": "run", "arguments": json.dumps({"command": path})}
    usage = {"input_tokens": INPUT + CACHED, "input_tokens_details": {"cached_tokens": CACHED}, "output_tokens": OUTPUT}
    yield {"type": "response.created", "response": {"id": "r"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "r", "usage": usage | {"total_tokens": 147}}}


def gemini(tool, path, text, content):
    arguments = {"file_path": path} | ({"content": content} if tool == "write" else {})
    part = {"functionCall": {"name": f"{tool}_file", "args": arguments}} if tool else {"text": text}
    if tool == "find":
        part = {"functionCall": {"name": "mcp_outrider_find", "args": {"query": path}}}
    if tool == "run":
        part = {"functionCall": {"name": "mcp_workbench_run", "args": {"command": path}}}
    usage = {"promptTokenCount": INPUT + CACHED, "cachedContentTokenCount": CACHED, "candidatesTokenCount": OUTPUT}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": 147}}


def chat(tool, path, text, content):
    arguments = json.dumps({"filePath": path} | ({"content": content} if tool == "write" else {}))
    call = {"index": 0, "id": f"call_{tool}", "type": "function", "function": {"name": tool, "arguments": arguments}}
    if tool == "find":
        call["function"] = {"name": "outrider_find", "arguments": json.dumps({"query": path})}
    if tool == "run":
        call["function"] = {"name": "workbench_run", "arguments": json.dumps({"command": path})}
    usage = {"prompt_tokens": INPUT + CACHED, "prompt_tokens_details": {"cached_tokens": CACHED}}
    yield {"choices": [{"index": 0, "delta": {"tool_calls": [call]} if tool else {"content": text}}]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}
    yield {"choices": [ending], "usage": usage | {"completion_tokens": OUTPUT}}


# By a word of the endpoint: the replies, and what marks a tool's result in a request.
PROTOCOLS = {
    "/messages": (anthropic, r'"type": "tool_result"'),
    "/responses": (responses, r'"type": "function_call_output"'),
    "GenerateContent": (gemini, r'"functionResponse"'),
    "/chat/completions": (chat, r'"role": "tool"'),
}
ERRORS = {
    401: ("authentication_error", "UNAUTHENTICATED"),
    404: ("not_found_error", "NOT_FOUND"),
    429: ("rate_limit_error", "RESOURCE_EXHAUSTED"),
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.dumps(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        script = self.server.script
        script = next((each for words, each in script.get("by_prompt", {}).items() if words in request), script)
        with self.server.log.open("a") as log:
            log.write(json.dumps({"path": self.path, "headers": dict(self.headers), "body": request}) + "\n")
        protocol = next((each for word, each in PROTOCOLS.items() if word in self.path), None)
        if "status" in script or not protocol:
            status = script.get("status", 404)
            error = {"type": ERRORS[status][0], "status": ERRORS[status][1], "code": status, "message": "scripted"}
            self.reply(status, "application/json", json.dumps({"type": "error", "error": error}), script.get("headers"))
            return
        replies, result_mark = protocol
        tools = [] if "Join their notes" in request else script.get("tools", [])
        if script.get("until_offered", "") not in request:
            time.sleep(1)
            tools = [("read", "src/net/wire.py")] * 30
        elif "until_offered" in script:
            tools = [("read", "")] * request.count('"name": "exec_command", "arguments"') + tools
        tool, path = [*tools, (None, "")][min(len(tools), len(re.findall(result_mark, request)))]
        named = re.search(r"The repository is the folder (/[^\\]+)", request)
        text, content = script.get("text") or final_text(request), script.get("content", "written")
        if named and tool != "run":
            path = str(Path(named[1], path))
        events = list(replies(tool, path, text, content))
        lines = [f"event: {e['type']}\n" if "type" in e else "" for e in events]
        body = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(lines, events, strict=True))
        self.reply(200, "text/event-stream", body + "data: [DONE]\n\n" * (replies is chat))

    def reply(self, status, kind, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.script, server.log = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(sys.argv[3:]))
