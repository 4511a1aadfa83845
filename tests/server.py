"""A loopback file server that misbehaves as it is told to."""

import re
import threading
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = b"<html><body>Please sign in</body></html>"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, sent=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:sent])

    def do_GET(self):
        server = self.server
        faults = server.script.pop(0).split() if server.script else server.always.split()
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked else 0
        server.starts.append(start)
        body = server.files.get(self.path.lstrip("/"))
        if body is None or "503" in faults or "page" in faults:
            return self.reply(404 if body is None else 503 if "503" in faults else 200, PAGE)
        tag = f'"{sha256(body).hexdigest()}"'
        if "no-ranges" in faults or self.headers.get("If-Range", tag) != tag:
            start = 0
        if start >= len(body):
            return self.reply(416, b"")
        if "corrupt" in faults:
            body = body[:-5000] + bytes(100) + body[-4900:]
        extent = {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"} if start else {}
        sent = len(body) // 10 if {"cut", "stall"} & set(faults) else None
        self.reply(206 if start else 200, body[start:], sent, ETag=tag, **extent)
        if "stall" in faults:
            server.closing.wait(60)


@contextmanager
def serving(files):
    """`script` lists the faults of the next requests, and `always` those of all later ones."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.script, server.always, server.starts = files, [], "", []
        server.closing = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
