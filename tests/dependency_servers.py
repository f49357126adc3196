"""OSV and the four registries on one loopback port, each answering in its documented format."""

import json
from urllib.parse import unquote

from loopback import Server


class Registries(Server):
    def __init__(self):
        super().__init__()
        self.pages = {}  # by path
        self.matches = {}  # advisory ids, by ecosystem, name and version
        self.page_size = 1000
        self.troubles = {}  # by the start of a path: answers to give first, as (status, headers, body) or "hang"
        self.requests = []
        self.servers = {name: f"{self.url}/{name}" for name in ("osv", "pypi", "npm", "crates", "go")}

    def respond(self, method, path, headers, body):
        return self.answer(unquote(path), body.decode(), headers["Accept"])

    def answer(self, path, body, accept):
        self.requests.append((path, body))
        for start, answers in self.troubles.items():
            if path.startswith(start) and answers:
                if (answer := answers.pop(0)) == "hang":
                    self.closing.wait()
                    return 500, {}, ""
                return answer
        if path == "/osv/v1/querybatch":
            queries = json.loads(body)["queries"]
            return (400, {}, "") if len(queries) > 1000 else (200, {}, {"results": [*map(self._result, queries)]})
        if path.startswith("/pypi/") and accept != "application/vnd.pypi.simple.v1+json":
            return 200, {}, "<html></html>"
        return (200, {}, self.pages[path]) if path in self.pages else (404, {}, "")

    def _result(self, query):
        ids = self.matches.get((query["package"]["ecosystem"], query["package"]["name"], query["version"]), [])
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        page = {"vulns": [{"id": each, "modified": "2024-01-01T00:00:00Z"} for each in ids[start:end]]} if ids else {}
        return page | ({"next_page_token": str(end)} if end < len(ids) else {})

    @property
    def queried(self):
        batches = (json.loads(body)["queries"] for _, body in self.requests if body)
        return sorted(f"{each['package']['name']} {each['version']}" for batch in batches for each in batch)

    def advisory(self, name, ecosystem, package, version, events=(("introduced", "0"),), informational=None, **fields):
        self.matches.setdefault((ecosystem, package, version), []).append(name)
        affected = {
            "package": {"ecosystem": ecosystem, "name": package},
            "ranges": [{"type": "ECOSYSTEM", "events": [dict([each]) for each in events]}],
            "database_specific": {"informational": informational},
        }
        self.pages[f"/osv/v1/vulns/{name}"] = {"id": name, "summary": "A flaw", "affected": [affected], **fields}

    def pypi(self, name, years, yanked=()):
        files = [
            {"filename": file, "upload-time": f"{year}-01-05T00:00:00.000000Z", "yanked": version in yanked and "Bad"}
            for version, year in years.items()
            for file in (f"{name}-{version}.tar.gz", f"{name.replace('-', '_')}-{version}-py3-none-any.whl")
        ]
        self.pages[f"/pypi/simple/{name}/"] = {"meta": {"api-version": "1.1"}, "name": name, "files": files}

    def npm(self, name, versions, deprecated=(), latest=None):
        listed = {each: {"version": each} | ({"deprecated": "Old"} if each in deprecated else {}) for each in versions}
        self.pages[f"/npm/{name}"] = {"dist-tags": {"latest": latest or versions[-1]}, "versions": listed}

    def crate(self, path, versions, yanked=()):
        rows = ({"name": path.rpartition("/")[2], "vers": each, "yanked": each in yanked} for each in versions)
        self.pages[f"/crates/{path}"] = "".join(f"{json.dumps(each)}\n" for each in rows)

    def module(self, path, years, latest_go_mod=""):
        self.pages[f"/go/{path}/@v/list"] = "\n".join(years)
        self.pages[f"/go/{path}/@v/{list(years)[-1]}.mod"] = f"module {path}\n{latest_go_mod}"
        for version, year in years.items():
            self.pages[f"/go/{path}/@v/{version}.info"] = {"Version": version, "Time": f"{year}-01-05T00:00:00Z"}
