"""A stand-in Hub on loopback: the routes that huggingface_hub uses for us, over kept histories.

It has the real one's rules on plans and sizes, and refuses in its words. The account is free.
"""

import base64
import hashlib
import json
import re
import threading
from collections import Counter
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants, hf_api

NEEDS_A_PLAN = (
    "Static Spaces are free for everyone, but hosting Gradio and Docker Spaces on free cpu-basic "
    "requires a PRO subscription."
)
TOO_MANY_SPACES = "Free users are limited to 2 ZeroGPU Spaces. Subscribe to PRO for up to 10."
SPACE_IS_FULL = "Repository storage limit reached (Max: 1 GB)"
FOLDER_IS_FULL = "Your push was rejected because it contains too many files per directory."


@dataclass
class Repository:
    private: bool
    history: list = field(default_factory=lambda: [{}])
    secrets: dict = field(default_factory=dict)
    hardware: str | None = None
    protected: bool = False  # Its files are private, and its app is not.
    tags: list = field(default_factory=list)
    titles: list = field(default_factory=lambda: ["initial commit"])  # Of the history's commits.

    def commit(self, title, files):
        self.history.append(files)
        self.titles.append(title)

    @property
    def files(self):
        return self.history[-1]

    @property
    def sha(self):
        return hashlib.sha1(repr((len(self.history), sorted(self.files))).encode()).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # By "datasets/OWNER/NAME" or "spaces/OWNER/NAME".
        self.paths = set()
        self.failing = None  # A status to answer everything with.
        self.failing_route = ""  # Or only the paths that hold this.
        self.paid = False
        self.space_bytes, self.folder_entries = 10**9, 10_000
        self.models = {}  # What anyone may know of each public one, by OWNER/NAME.
        self.env = {"HF_ENDPOINT": self.url, "HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1"}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take_requests(self, monkeypatch):
        """Those of this process, whose client read its address on import, and of its children."""
        downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, self.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(hf_api.api, "endpoint", self.url)
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def hardware_refusal(self, hardware):
        if self.paid:
            return None
        in_use = [each for each in self.repositories.values() if each.hardware == "zero-a10g"]
        return NEEDS_A_PLAN if hardware != "zero-a10g" else len(in_use) >= 2 and TOO_MANY_SPACES

    def commit_refusal(self, key, files):
        # What old commits hold counts too, and a file that is in several counts once.
        stored = {each for old in [*self.repositories[key].history, files] for each in old.values()}
        if key.startswith("spaces/") and sum(map(len, stored)) > self.space_bytes:
            return {"error": SPACE_IS_FULL}, 403
        paths = list(map(PurePosixPath, files))
        entries = {each for path in paths for each in (path, *path.parents[:-1])}
        if max(Counter(each.parent for each in entries).values(), default=0) > self.folder_entries:
            return {"error": FOLDER_IS_FULL}, 400
        return None


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, value, status=200, headers=()):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(text))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if hub.failing and hub.failing_route in path:
            return self.answer({"error": "Not now."}, hub.failing)
        hub.paths.add(path)
        if path in ("/api/validate-yaml", "/startup-report"):  # The latter is ZeroGPU's.
            return self.answer({})
        if path == "/space-page":
            page = Path(__file__).with_name("space_page.html").read_bytes()
            return self.answer(page, headers={"Content-Type": "text/html"})
        if (model := path.removeprefix("/api/models/")) in hub.models:
            return self.answer({"id": model} | hub.models[model])
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        found = re.fullmatch(r"(?:/api)?/((?:dataset|space)s/[^/]+/[^/]+)/?([^/]*)/?(.*)", path)
        if not found or found[1] not in hub.repositories:
            return self.answer(
                {"error": "No such repository"}, 404, {"X-Error-Code": "RepoNotFound"}
            )
        return self.act(found[1], hub.repositories[found[1]], found[2], found[3], body)

    do_GET = do_HEAD = do_POST

    def create(self, asked):
        key = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
        status = 409 if key in self.server.repositories else 200
        private = asked.get("private") or asked.get("visibility") == "private"
        hardware = asked.get("hardware", "cpu-basic") if asked["type"] == "space" else None
        if hardware and (refusal := self.server.hardware_refusal(hardware)):
            return self.answer({"error": refusal}, 402)  # Even if the Space exists.
        self.server.repositories.setdefault(key, Repository(private, hardware=hardware))
        return self.answer({"url": f"{self.server.url}/{key}"}, status)

    def act(self, key, repository, verb, rest, body):
        files = repository.files
        oid = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if verb in ("", "revision"):
            about = {"id": key.partition("/")[2], "private": repository.private}
            if key.startswith("spaces/"):
                plain = "private" if repository.private else "public"
                about["visibility"] = "protected" if repository.protected else plain
                about["host"] = f"https://{about['id'].replace('/', '-')}.hf.space"
            self.answer(
                about | {"sha": repository.sha, "siblings": [{"rfilename": n} for n in files]}
            )
        elif verb == "tree":
            self.answer(
                [{"type": "file", "path": n, "size": len(files[n]), "oid": oid[n]} for n in files]
            )
        elif verb == "resolve" and (name := rest.partition("/")[2]) in files:
            self.answer(files[name], headers={"ETag": oid[name], "X-Repo-Commit": repository.sha})
        elif verb == "preupload":
            regular = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer(
                {"files": [{"path": f["path"]} | regular for f in json.loads(body)["files"]]}
            )
        elif verb == "commit":
            files = dict(files)
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "header":
                    title = line["value"]["summary"]
                elif line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            if refusal := self.server.commit_refusal(key, files):
                self.answer(*refusal)
                return
            repository.commit(title, files)
            address = f"{self.server.url}/{key}/commit/{repository.sha}"
            self.answer({"commitOid": repository.sha, "commitUrl": address})
        elif verb == "super-squash":
            repository.history, repository.titles = [files], [json.loads(body)["message"]]
            self.answer({})
        elif verb == "commits":
            rest = {"id": "0", "authors": [], "date": "2026-01-01T00:00:00.000Z", "message": ""}
            self.answer([{"title": title} | rest for title in reversed(repository.titles)])
        elif verb == "refs":
            branches, tags = (
                [{"name": n, "ref": f"refs/{kind}/{n}", "targetCommit": "0"} for n in names]
                for kind, names in (("heads", ["main"]), ("tags", repository.tags))
            )
            self.answer({"branches": branches, "tags": tags, "converts": [], "pullRequests": []})
        elif verb == "hardware":
            if refusal := self.server.hardware_refusal(flavor := json.loads(body)["flavor"]):
                self.answer({"error": refusal}, 402)
            else:
                repository.hardware = flavor
                self.answer({"stage": "BUILDING", "hardware": {"requested": flavor}})
        elif verb == "secrets" and self.command == "GET":
            self.answer({name: {"key": name} for name in repository.secrets})
        elif verb == "secrets":
            repository.secrets[json.loads(body)["key"]] = json.loads(body)["value"]
            self.answer({})
        else:
            self.answer({"error": "No such file"}, 404, {"X-Error-Code": "EntryNotFound"})
