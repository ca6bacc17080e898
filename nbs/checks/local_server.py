"""A web server on this machine, for the checks of downloads."""

import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.split("?")[0]
        self.server.asked.append((path, self.headers.get("Authorization")))
        if path not in self.server.files:
            return self.send_error(404)
        content, fate = self.server.files[path], self.server.fates.pop(0) if self.server.fates else None
        if isinstance(fate, int):
            return self.send_error(fate)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if self.server.ranges else 0
        if start >= len(content) > 0:
            return self.send_error(416)
        self.server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : (start + len(content)) // 2 if fate or path in self.server.cut else None])
        time.sleep(1 if fate == "stall" else 0)

    def log_message(self, *_):
        pass


@contextmanager
def serving(files):
    """Yields a server with `url`, its `files` by path, the paths to `cut` off halfway, and what it was `asked`.

    It goes on from the middle of a file if `ranges` is set, and notes those `starts`. The next requests meet the
    `fates`: a status, `cut` or `stall`. Meanwhile, this process can reach no other host.
    """
    resolve = socket.getaddrinfo

    def only_here(host, *arguments, **options):
        assert host == "127.0.0.1", f"a check tried to reach {host}"
        return resolve(host, *arguments, **options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, patch("socket.getaddrinfo", only_here):
        server.url, server.files, server.cut, server.asked = f"http://127.0.0.1:{server.server_port}", files, set(), []
        server.ranges, server.fates, server.starts = False, [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
