"""An OTLP collector on loopback, which decodes with OpenTelemetry's own definitions."""

import base64
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def with_base64_ids(fields):
    """OTLP's JSON differs from protobuf's only in that ids are hexadecimal."""
    for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
        fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
    return fields


def attributes(holder):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in holder.attributes}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        self.server.requests.append((self.path, self.headers, body))
        status, answer = self.server.answers.pop(0) if self.server.answers else (200, b"")
        if status == 200:
            export = ExportTraceServiceRequest()
            if self.headers["Content-Type"] == "application/json":
                json_format.ParseDict(json.loads(body, object_hook=with_base64_ids), export)
            else:
                assert self.headers["Content-Type"] == "application/x-protobuf"
                export.ParseFromString(body)
            self.server.exports.extend(export.resource_spans)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class Collector(ThreadingHTTPServer):
    def __init__(self, test, answers=(), tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests, self.exports = list(answers), [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def spans(self):
        return [span for export in self.exports for scope in export.scope_spans for span in scope.spans]

    def named(self, name):
        (span,) = (it for it in self.spans() if it.name == name)
        return span
