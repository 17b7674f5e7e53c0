"""A Runtime Extension in Python's standard library: a protected Cluster cannot be deleted.

Usage: extension.py CERT_DIR [HOST:PORT]
"""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

API_VERSION = "hooks.runtime.cluster.x-k8s.io/v1alpha1"
MAX_BODY_BYTES = 20 << 20
Answer = dict[str, object]


def answer(path: str, body: bytes) -> Answer | None:
    if path == f"/{API_VERSION}/discovery":
        hook = {"apiVersion": API_VERSION, "hook": "BeforeClusterDelete"}
        return {"status": "Success", "handlers": [{"name": "protect", "requestHook": hook}]}
    if path == f"/{API_VERSION}/beforeclusterdelete/protect":
        labels: dict[str, str] = json.loads(body)["cluster"]["metadata"].get("labels", {})
        if "example.com/protected" in labels:
            return {"status": "Success", "retryAfterSeconds": 30, "message": "remove the label example.com/protected"}
        return {"status": "Success", "retryAfterSeconds": 0}
    return None


class Handler(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= MAX_BODY_BYTES:
                return self.send_error(413)
            response = answer(urlsplit(self.path).path, self.rfile.read(length))
        except Exception as error:  # Failure travels as HTTP 200, so that no failure policy skips it.
            response = {"status": "Failure", "message": repr(error)}
        if response is None:
            return self.send_error(404)
        data = json.dumps(response).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    host, port = (sys.argv[2] if len(sys.argv) > 2 else ":9443").rsplit(":", 1)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{sys.argv[1]}/tls.crt", f"{sys.argv[1]}/tls.key")
    server = ThreadingHTTPServer((host, int(port)), Handler)
    # The handshake happens in the connection's own thread, where a slow peer holds up nobody else.
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    print(f"https://{host or 'localhost'}:{server.server_port}", flush=True)
    server.serve_forever()
