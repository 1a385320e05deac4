"""Fake font packages, served on loopback both as a CDN and as an npm registry."""

import io
import json
import tarfile
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from kumihan.fonts import families


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.truncated_paths = {}, [], set()

    def publish_package(self, slug, version, files):
        name = f"@expo-google-fonts/{slug}"
        manifest = {"name": name, "version": version}
        index = "".join(f"export const a = require('./{path}');\n" for path in files if path.endswith(".ttf"))
        files = files | {"package.json": json.dumps(manifest).encode(), "index.js": index.encode()}
        for tag in (version, "latest"):
            self.files |= {f"/{name}@{tag}/{path}": data for path, data in files.items()}
        self.files[f"/{slug}.tgz"] = _build_archive(files)
        versions = {version: manifest | {"dist": {"tarball": f"{self.url}/{slug}.tgz"}}}
        self.files[f"/{name}"] = json.dumps(
            {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        ).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path)
        self.server.requests.append(path)
        data = self.server.files.get(path)
        if data is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[:-100] if path in self.server.truncated_paths else data)

    def log_message(self, *_):
        pass


def _build_archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for path, data in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


@contextmanager
def serve_fonts(tmp_path, monkeypatch, font_file):
    """Serve with an empty cache and four known families: two pinned, one unpinned and one unpublished."""
    regular, bold = font_file().read_bytes(), font_file(weight=700).read_bytes()
    pinned = {
        "Noto Sans JP": {"400Regular/N_400Regular.ttf": regular, "700Bold/N_700Bold.ttf": bold, "LICENSE_FONT": b"OFL"},
        "Kosugi": {"K_400Regular.ttf": regular},
    }
    table = [
        {"name": name, "pin": {"version": "1.0.0", "files": {path: sha256(files[path]).hexdigest() for path in files}}}
        for name, files in pinned.items()
    ]
    table += [{"name": "Zen Antique", "pin": None}, {"name": "Yuji Boku", "pin": None}]
    (tmp_path / "families.json").write_text(json.dumps(table))
    monkeypatch.setattr(families, "TABLE", tmp_path / "families.json")
    families.load_families.cache_clear()
    with Server() as server:
        server.publish_package("noto-sans-jp", "1.0.0", pinned["Noto Sans JP"])
        server.publish_package("kosugi", "1.0.0", pinned["Kosugi"])
        weights = {"400Regular": regular, "600SemiBold": bold, "900Black": bold}
        unpinned = {f"{weight}/Z_{weight}.ttf": data for weight, data in weights.items()}
        server.publish_package("zen-antique", "2.1.0", unpinned | {"LICENSE_FONT": b"OFL"})
        # Both the npm client and the CDN download can reach only this server.
        monkeypatch.setattr("kumihan.fonts.install.JSDELIVR", server.url)
        for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY"):
            monkeypatch.setenv(name, server.url)
        for name in ("no_proxy", "NO_PROXY", "npm_config_noproxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        monkeypatch.delenv("KUMIHAN_FONT_CDN", raising=False)
        monkeypatch.setenv("KUMIHAN_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            families.load_families.cache_clear()
