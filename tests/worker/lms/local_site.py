"""A Flask app on a loopback port, which records what it is asked and can be told to fail."""

import threading
from dataclasses import dataclass

from flask import Flask, request
from werkzeug.serving import WSGIRequestHandler, make_server


@dataclass
class Seen:
    method: str
    url: str
    headers: dict
    form: dict


class QuietHandler(WSGIRequestHandler):
    def log(self, *args):
        pass


class LocalServer:
    def __init__(self, app):
        self._server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=QuietHandler)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._thread.join()
        self._server.server_close()


class LocalSite(LocalServer):
    def __init__(self):
        self.app = Flask(type(self).__name__)
        self.app.before_request(self._intercept)
        self.seen = []
        self._faults = []
        super().__init__(self.app)

    def fail(self, marker, reply, times=1):
        """Give `reply` (or its result) to the next requests whose address or form holds `marker`."""
        self._faults += [(marker, reply)] * times

    def calls(self, marker):
        return [seen for seen in self.seen if _mentions(seen, marker)]

    def _intercept(self):
        seen = Seen(request.method, request.url, dict(request.headers), request.form.to_dict())
        self.seen.append(seen)
        for fault in self._faults:
            marker, reply = fault
            if _mentions(seen, marker):
                self._faults.remove(fault)
                return reply() if callable(reply) else reply
        return None


def _mentions(seen, marker):
    return marker in seen.url or marker in seen.form.values()
