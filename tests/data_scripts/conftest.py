"""A server on loopback, which is the only place that these tests can connect to."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.clients.add(self.client_address)
        content = self.server.files.get(self.path)
        if callable(content):  # a fault, which answers in its own way
            content(self)
        elif content is None:
            self.send_error(404)
        else:
            self.send(content, len(content))

    def send(self, content, length):
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Serves `server.files`, {path: bytes}, and logs paths in `server.requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.clients = {}, [], set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        resolve = socket.getaddrinfo

        def only_the_server(host, port, *args, **kwargs):
            if (host, port) != server.server_address:
                pytest.fail(f"a test tried to reach {host}:{port}")
            return resolve(host, port, *args, **kwargs)

        monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("LMV_DATA", str(tmp_path / "données de l'été"))
        monkeypatch.setattr("data_scripts.fetch.RETRIES", 0)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
