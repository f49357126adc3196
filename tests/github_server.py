"""GitHub on loopback, for the real `gh`, over a real bare repository.

Its routes are those of GitHub's own OpenAPI description. Each answer is that description's example with this server's
facts in it, and both requests and answers must fit the description's schemas.
"""

import json
import os
import re
import shutil
import subprocess
import threading
import traceback
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import jsonschema
import pytest

from loopback import Server

GH, MODULES = shutil.which("gh"), os.environ.get("OUTRIDER_TEST_NODE_MODULES")
HOST, NAME, ME = "github.localhost", "acme/calc", "maintainer"  # gh speaks plain HTTP to that host alone
SECONDARY_LIMIT = 403, {"Retry-After": 1}, {"message": "You have exceeded a secondary rate limit."}

needs_github = pytest.mark.skipif(
    not GH or not MODULES, reason="needs gh and the API description that .ci/run installs"
)

_HOOK = """#!/bin/sh
while read old new ref; do
    case "$old $ref" in
        0000*) ;;
        *\\ refs/heads/{pattern}) echo "error: GH006: Protected branch update failed for $ref." >&2; exit 1;;
    esac
done
"""


@cache
def description():
    def with_nulls(node):
        return {"anyOf": [{"type": "null"}, node]} if node.pop("nullable", None) is True else node

    return json.loads(
        Path(MODULES, "@octokit/openapi/generated/api.github.com.json").read_text(), object_hook=with_nulls
    )


def resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description()["components"][kind][name]
    return node


def check(value, schema):
    jsonschema.Draft4Validator({"allOf": [schema], "components": description()["components"]}).validate(value)


@cache
def operations():
    return [
        (method.upper(), re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path)), each)
        for path, methods in description()["paths"].items()
        for method, each in methods.items()
        if hasattr(GitHub, re.sub("[/-]", "_", each["operationId"]))
    ]


def example(operation_id):
    (operation,) = (each for _, _, each in operations() if each["operationId"] == operation_id)
    content = resolved(operation["responses"][min(operation["responses"])])["content"]["application/json"]
    return resolved(next(iter(content["examples"].values())))["value"]


class Refusal(Exception):
    pass


class GitHub(Server):
    def __init__(self, repo, sealed, monkeypatch):
        super().__init__()
        self.bare, self.lock = sealed / "github.git", threading.RLock()
        self.items, self.comments, self.labels = {}, {}, {}  # issues and pull requests share their numbers
        self.permissions = {ME: "admin", "colleague": "write", "triager": "read"}
        self.settings, self.page_size, self.needs_review = {"allow_squash_merge": True}, 100, False
        self.troubles = {}  # by operation: what to do first; an answer, "hang after" or a function to call before it
        self.unlisted = set()  # lists lag behind
        self.requests, self.faults, self._ticks = [], [], 0
        repo.git("clone", "-q", "--bare", ".", str(self.bare))
        repo.git("remote", "add", "origin", address := f"https://{HOST}/{NAME}.git")
        repo.git("config", f"url.{self.bare}.insteadOf", address)
        repo.git("fetch", "-q", "origin")
        (sealed / "bin/gh").symlink_to(GH)
        (logins := sealed / "home/.config/gh").mkdir(parents=True, exist_ok=True)
        (logins / "hosts.yml").write_text(f"{HOST}:\n    user: {ME}\n")
        (logins / "config.yml").write_text('version: "1"\n')
        for name, value in {"HTTP_PROXY": self.url, "HTTPS_PROXY": self.url, "GH_TOKEN": "test-token"}.items():
            monkeypatch.setenv(name, value)
        operations()

    def git(self, *arguments, stdin=""):
        done = subprocess.run(["git", "-C", self.bare, *arguments], input=stdin, capture_output=True, text=True)
        return done.stdout.strip()

    def head(self, branch):
        return self.git("rev-parse", "--verify", "-q", f"refs/heads/{branch}")

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def protect(self, pattern):
        """Such a branch can be made, and then changed only by pull requests."""
        (hook := self.bare / "hooks/pre-receive").write_text(_HOOK.format(pattern=pattern))
        hook.chmod(0o755)

    def add(self, title, body="", by=ME, labels=(), **more):
        number, now = len(self.items) + 1, self._now()
        facts = {"number": number, "title": title, "body": body, "by": by, "labels": list(labels), "state": "open"}
        self.items[number] = (
            facts | {"created_at": now, "updated_at": now, "closed_at": None, "state_reason": None} | more
        )
        self.comments[number] = []
        return number

    def edit(self, number, **changes):
        item = self.items[number]
        item |= changes | {"updated_at": self._now()}
        item["closed_at"] = item["updated_at"] if item["state"] == "closed" else None
        return item

    def comment(self, number, body, by=ME):
        self.comments[number].append({"body": body, "user": self._user(by)})
        self.edit(number)

    def issues(self):
        return [each for each in self.items.values() if "head" not in each]

    def pulls(self):
        return [each for each in self.items.values() if "head" in each]

    def asked(self, operation_id):
        return self.requests.count(operation_id)

    def respond(self, method, address, headers, body):
        try:
            return self._respond(method, urlsplit(address), headers, body)
        except Exception:
            self.faults.append(f"{method} {address}\n{traceback.format_exc(-2)[:1500]}")
            return 400, {}, {"message": "The request or its answer does not fit the description"}

    def _respond(self, method, url, headers, body):
        assert url.hostname == f"api.{HOST}"
        ((found, operation),) = (
            (m, e) for verb, path, e in operations() if verb == method and (m := path.fullmatch(url.path))
        )
        name, query, given = operation["operationId"], dict(parse_qsl(url.query)), json.loads(body or "{}")
        assert query.keys() <= {resolved(each)["name"] for each in operation.get("parameters", ())}
        if body:
            check(given, operation["requestBody"]["content"]["application/json"]["schema"])
        self.requests.append(name)
        trouble = self.troubles[name].pop(0) if self.troubles.get(name) else None
        if headers["Authorization"] != "token test-token":
            return 401, {}, {"message": "Bad credentials"}
        if isinstance(trouble, tuple):
            return trouble
        place = {
            key: int(value) if key.endswith("number") else unquote(value) for key, value in found.groupdict().items()
        }
        try:
            if f"{place.pop('owner', 'acme')}/{place.pop('repo', 'calc')}" != NAME:
                raise Refusal(404, "Not Found")
            with self.lock:
                trouble() if callable(trouble) else None
                answer = getattr(self, re.sub("[/-]", "_", name))(*place.values(), **query, **given)
        except Refusal as refusal:
            assert str(refusal.args[0]) in operation["responses"]
            return refusal.args[0], {}, {"message": refusal.args[1]}
        if trouble == "hang after":
            self.closing.wait()
        answer, links = self._page(answer, url, query) if "per_page" in query else (answer, {})
        status = min(operation["responses"])
        check(answer, resolved(operation["responses"][status])["content"]["application/json"]["schema"])
        return int(status), {"Content-Type": "application/json", **links}, answer

    def _page(self, rows, url, query):
        size, page = min(int(query["per_page"]), self.page_size), int(query.get("page", 1))
        following = (
            f"http://api.{HOST}/repositories/1/{url.path.split('/', 4)[4]}?{urlencode(query | {'page': page + 1})}"
        )
        links = {"Link": f'<{following}>; rel="next"'} if page * size < len(rows) else {}
        return rows[(page - 1) * size : page * size], links

    def _now(self):
        self._ticks += 1
        return f"{datetime.now(UTC) + timedelta(seconds=self._ticks):%Y-%m-%dT%H:%M:%SZ}"

    def _user(self, login):
        return example("issues/create")["user"] | {"login": login}

    def _item(self, number):
        if number not in self.items or self.items[number].get("deleted"):
            raise Refusal(410 if number in self.items else 404, "Not Found")
        return self.items[number]

    def _issue(self, item):
        usual = example("issues/create")
        same = ("number", "title", "state", "state_reason", "created_at", "updated_at", "closed_at")
        facts = {key: item[key] for key in same} | {"body": item["body"] or None, "user": self._user(item["by"])}
        facts |= {"labels": [example("issues/create-label") | {"name": each} for each in item["labels"]]}
        facts |= {
            "comments": len(self.comments[item["number"]]),
            "html_url": f"http://{HOST}/{NAME}/issues/{item['number']}",
        }
        return {key: value for key, value in usual.items() if key != "pull_request" or "head" in item} | facts

    def _pull(self, item, operation_id="pulls/get"):
        usual = example(operation_id)
        usual = usual[0] if isinstance(usual, list) else usual
        item["sha"] = (item["state"] == "open" and self.head(item["head"])) or item["sha"]
        shas, owner = {"head": item["sha"], "base": self.head(item["base"])}, {"head": item.get("fork", "acme")}
        ends = {
            e: usual[e] | {"ref": item[e], "sha": shas[e], "label": f"{owner.get(e, 'acme')}:{item[e]}"} for e in shas
        }
        facts = {key: item.get(key) for key in ("number", "title", "body", "state", "merged_at", "merge_commit_sha")}
        facts |= {"labels": [], "requested_teams": []}  # the example's do not fit their own schema
        return usual | ends | facts | {"html_url": f"http://{HOST}/{NAME}/pull/{item['number']}"}

    def users_get_authenticated(self):
        return example("users/get-authenticated") | {"login": ME}

    def repos_get(self):
        facts = {"html_url": f"http://{HOST}/{NAME}", "permissions": {"admin": True, "push": True, "pull": True}}
        usual = {key: value for key, value in example("repos/get").items() if key not in ("parent", "source")}
        return usual | facts | {"language": None} | self.settings

    def repos_get_collaborator_permission_level(self, login):
        level = self.permissions.get(login, "none")
        return {"permission": level, "role_name": level, "user": None}

    def issues_list_for_repo(self, state, sort, direction, since="", **_):
        assert (state, sort, direction) == ("all", "created", "asc")
        listed = (each for number, each in self.items.items() if number not in self.unlisted)
        return [self._issue(each) for each in listed if each["updated_at"] >= since and not each.get("deleted")]

    def issues_get(self, number):
        return self._issue(self._item(number))

    def issues_create(self, title, body, labels=()):
        if len(body) > 65_536:
            raise Refusal(422, "Validation Failed")
        return self.issues_get(self.add(title, body, labels=labels))

    def issues_update(self, number, **changes):
        return self._issue(self.edit(self._item(number)["number"], **changes))

    def issues_add_labels(self, number, labels):
        return self._issue(self.edit(number, labels=[*dict.fromkeys(self._item(number)["labels"] + labels)]))["labels"]

    def issues_remove_label(self, number, name):
        labels = [each for each in self._item(number)["labels"] if each != name]
        return self._issue(self.edit(number, labels=labels))["labels"]

    def issues_create_label(self, name, color):
        if name in self.labels:
            raise Refusal(422, "Validation Failed")
        self.labels[name] = color
        return example("issues/create-label") | {"name": name, "color": color}

    def issues_list_comments(self, number, **_):
        return [example("issues/list-comments")[0] | each for each in self.comments[number]]

    def issues_create_comment(self, number, body):
        self.comment(number, body)
        return self.issues_list_comments(number)[-1]

    def pulls_list(self, state, base, **_):
        return [
            self._pull(each, "pulls/list") for each in self.pulls() if (each["state"], each["base"]) == (state, base)
        ]

    def pulls_get(self, number):
        return self._pull(self._item(number))

    def pulls_create(self, head, base, title, body):
        if not (self.head(head) and self.head(base)) or any(
            (e["head"], e["state"]) == (head, "open") for e in self.pulls()
        ):
            raise Refusal(422, "Validation Failed")
        return self.pulls_get(self.add(title, body, head=head, base=base, sha=self.head(head)))

    def pulls_update(self, number, state):
        return self._pull(self.edit(number, state=state))

    def pulls_merge(self, number, sha, commit_title, commit_message, merge_method):
        pull = self._item(number)
        if self.needs_review:
            raise Refusal(405, "At least 1 approving review is required by reviewers with write access.")
        if pull["state"] != "open" or not self.settings.get(
            f"allow_{merge_method.removesuffix('merge') or 'merge'}_merge", True
        ):
            raise Refusal(405, "Pull Request is not mergeable")
        if sha != self.head(pull["head"]):
            raise Refusal(409, "Head branch was modified. Review and try the merge again.")
        merged = self.merge(number, f"{commit_title}\n\n{commit_message}", merge_method)
        return {"sha": merged, "merged": True, "message": "Pull Request successfully merged"}

    def merge(self, number, message, method="squash"):
        pull = self.items[number]
        base, head = self.head(pull["base"]), self.head(pull["head"])
        message = self.git("log", "-1", "--format=%B", head) if method == "rebase" else message
        tree, parents = (
            self.git("merge-tree", "--write-tree", base, head),
            ["-p", base, *["-p", head] * (method == "merge")],
        )
        merged = self.git("-c", "user.name=GitHub", "commit-tree", tree, *parents, stdin=f"{message}\n")
        self.git("update-ref", f"refs/heads/{pull['base']}", merged, base)
        self.edit(number, state="closed", merged_at=self._now(), merge_commit_sha=merged, sha=head)
        return merged
