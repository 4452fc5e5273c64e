"""A stand-in Hub on loopback: the routes that huggingface_hub uses for us, over kept histories."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Repository:
    private: bool
    history: list = field(default_factory=lambda: [{}])
    secrets: dict = field(default_factory=dict)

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
        self.env = {"HF_ENDPOINT": self.url, "HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1"}
        threading.Thread(target=self.serve_forever, daemon=True).start()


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
        if hub.failing:
            return self.answer({"error": "Not now."}, hub.failing)
        hub.paths.add(path)
        if path in ("/api/validate-yaml", "/startup-report"):  # The latter is ZeroGPU's.
            return self.answer({})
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
        self.server.repositories.setdefault(key, Repository(private))
        self.answer({"url": f"{self.server.url}/{key}"}, status)

    def act(self, key, repository, verb, rest, body):
        files = repository.files
        oid = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
        if verb in ("", "revision"):
            about = {"id": key.partition("/")[2], "private": repository.private}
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
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            repository.history.append(files)
            address = f"{self.server.url}/{key}/commit/{repository.sha}"
            self.answer({"commitOid": repository.sha, "commitUrl": address})
        elif verb == "super-squash":
            repository.history = [files]
            self.answer({})
        elif verb == "secrets":
            repository.secrets[json.loads(body)["key"]] = json.loads(body)["value"]
            self.answer({})
        else:
            self.answer({"error": "No such file"}, 404, {"X-Error-Code": "EntryNotFound"})
