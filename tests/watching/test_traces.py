"""Traces, as a collector receives them."""

import socket
import ssl
import unittest

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from stage.collector import Collector, attributes
from stage.folder import Folder, eventually, gate

APPLY = ("apply", "-auto-approve")
ONE = 'resource "terraform_data" "a" {}'
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
SECRET = "correct-horse-battery"


class Traces(unittest.TestCase):
    def test_a_run_is_one_tree_in_either_encoding(self):
        main = f"""
        resource "random_pet" "a" {{ prefix = sensitive("{SECRET}") }}
        resource "terraform_data" "b" {{
          input = random_pet.a.id
          provisioner "local-exec" {{ command = "echo {SECRET}; false" }}
        }}"""
        for protocol, compression in [("", ""), ("http/json", "gzip")]:
            with self.subTest(protocol):
                collector = Collector(self)
                ended = Folder(self, main).run(
                    *APPLY,
                    code=1,
                    OTEL_EXPORTER_OTLP_ENDPOINT=collector.url + "/base",
                    OTEL_EXPORTER_OTLP_PROTOCOL=protocol,
                    OTEL_EXPORTER_OTLP_COMPRESSION=compression,
                    OTEL_EXPORTER_OTLP_HEADERS="unused=1",
                    OTEL_EXPORTER_OTLP_TRACES_HEADERS="authorization = Basic%20a+b==, x-team=c",
                    OTEL_RESOURCE_ATTRIBUTES="service.name=unused,team=a%2Cb",
                    OTEL_SERVICE_NAME="network",
                    TRACEPARENT=f"00-{TRACE}-{PARENT}-01",
                    TRACESTATE="a=b",
                )
                self.assertNotIn("Warning", ended.stderr)
                path, headers, _ = collector.requests[0]
                self.assertEqual(path, "/base/v1/traces")
                sent = [headers[name] for name in ("Authorization", "X-Team", "Unused", "Content-Encoding")]
                self.assertEqual(sent, ["Basic a+b==", "c", None, compression or None])
                resource = attributes(collector.exports[0].resource)
                self.assertEqual((resource["service.name"], resource["team"]), ("network", "a,b"))
                self.assertFalse(any(SECRET.encode() in body for *_, body in collector.requests))

                spans = collector.spans()
                self.assertEqual({(it.trace_id.hex(), it.trace_state) for it in spans}, {(TRACE, "a=b")})
                self.assertEqual(len({it.span_id for it in spans}), len(spans))
                root = collector.named("firma apply")
                self.assertEqual((root.parent_span_id.hex(), attributes(root)["process.exit.code"]), (PARENT, 1))
                for name, above, has_failed in [
                    ("plan", "firma apply", False),
                    ("apply", "firma apply", True),
                    ("create random_pet", "apply", False),
                    ("create terraform_data", "apply", True),
                    ("provision local-exec", "create terraform_data", True),
                ]:
                    span, parent = collector.named(name), collector.named(above)
                    self.assertEqual(span.parent_span_id, parent.span_id)
                    self.assertLessEqual(parent.start_time_unix_nano, span.start_time_unix_nano)
                    self.assertLess(span.start_time_unix_nano, span.end_time_unix_nano)
                    self.assertLessEqual(span.end_time_unix_nano, parent.end_time_unix_nano)
                    self.assertEqual(span.status.code == Status.STATUS_CODE_ERROR, has_failed)
                self.assertEqual(attributes(collector.named("create random_pet"))["firma.address"], "random_pet.a")

    def test_spans_leave_in_batches_while_the_run_goes_on(self):
        main = 'resource "terraform_data" "a" { count = 25 }\n'
        main += f'resource "terraform_data" "b" {{\ndepends_on = [terraform_data.a]\n{gate("b")}\n}}'
        folder, collector = Folder(self, main), Collector(self)
        batches = {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "10", "OTEL_BSP_SCHEDULE_DELAY": "50"}
        run = folder.start(*APPLY, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=collector.url, **batches)
        eventually(lambda: sum(it.name == "create terraform_data" for it in collector.spans()) == 25)
        folder.open("b")
        self.assertIn("Apply complete!", run.stdout.read())
        self.assertLessEqual(max(len(it.scope_spans[0].spans) for it in collector.exports), 10)
        self.assertEqual({path for path, *_ in collector.requests}, {"/"})
        self.assertEqual(collector.named("firma apply").parent_span_id, b"")

    def test_what_turns_it_off_and_what_is_refused(self):
        folder = Folder(self, ONE)
        unsampled = f"00-{TRACE}-{PARENT}-00"
        for variables, is_sent, warning in [
            ({"OTEL_SDK_DISABLED": "TRUE"}, False, ""),
            ({"OTEL_SDK_DISABLED": "1"}, True, "OTEL_SDK_DISABLED is ignored"),
            ({"OTEL_TRACES_EXPORTER": "none"}, False, ""),
            ({"OTEL_TRACES_EXPORTER": "zipkin,otlp"}, True, '"zipkin"'),
            ({"OTEL_TRACES_SAMPLER": "always_off"}, False, ""),
            ({"OTEL_TRACES_SAMPLER": "traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0"}, False, ""),
            ({"TRACEPARENT": unsampled}, False, ""),
            ({"TRACEPARENT": unsampled, "OTEL_TRACES_SAMPLER": "always_on"}, True, ""),
            ({"TRACEPARENT": unsampled, "OTEL_PROPAGATORS": "none"}, True, ""),
            ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, False, "is grpc"),
            ({"OTEL_EXPORTER_OTLP_TIMEOUT": "-1"}, True, "OTEL_EXPORTER_OTLP_TIMEOUT is ignored"),
            ({"OTEL_EXPORTER_OTLP_HEADERS": f"a={SECRET}%0D%0Ab: c"}, True, "OTEL_EXPORTER_OTLP_HEADERS is ignored"),
            ({"OTEL_EXPORTER_OTLP_CERTIFICATE": "missing"}, False, "Cannot read"),
            ({"OTEL_BSP_MAX_QUEUE_SIZE": "1"}, True, "not supported"),
        ]:
            with self.subTest(variables):
                collector = Collector(self)
                said = folder.run("plan", OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **variables).stderr
                self.assertEqual((bool(collector.requests), bool(said)), (is_sent, bool(warning)), said)
                self.assertIn(warning, " ".join(said.split()))
                self.assertNotIn(SECRET, said)

    def test_only_what_the_protocol_calls_transient_is_sent_again(self):
        folder = Folder(self, ONE)
        partial = ExportTraceServiceResponse(partial_success={"rejected_spans": 1}).SerializeToString()
        for answer, attempts, warning in [
            ((503, b""), 2, ""),
            ((429, b""), 2, ""),
            ((500, b""), 1, "2 of 2 spans were lost"),
            ((400, b""), 1, "400 Bad Request"),
            ((200, partial), 1, "1 of 2 spans were lost"),
        ]:
            with self.subTest(answer):
                collector = Collector(self, [answer])
                said = folder.run("plan", OTEL_EXPORTER_OTLP_ENDPOINT=collector.url).stderr
                self.assertEqual((len(collector.requests), bool(said)), (attempts, bool(warning)), said)
                self.assertIn(warning, " ".join(said.split()))

    def test_a_collector_that_is_down_or_silent_does_not_hold_the_run(self):
        for listens in (False, True):
            with self.subTest(listens=listens), socket.socket() as port:
                port.bind(("127.0.0.1", 0))
                if listens:
                    port.listen()
                url = f"http://user:{SECRET}@127.0.0.1:{port.getsockname()[1]}"
                indefinite = {"OTEL_EXPORTER_OTLP_TIMEOUT": "0", "OTEL_BSP_EXPORT_TIMEOUT": "0"}
                ended = Folder(self, ONE).run(*APPLY, OTEL_EXPORTER_OTLP_ENDPOINT=url, **indefinite)
                self.assertIn("Apply complete!", ended.stdout)
                self.assertIn("The trace is incomplete", ended.stderr)
                self.assertNotIn(SECRET, ended.stderr)

    def test_both_sides_prove_who_they_are_over_tls(self):
        main = """
        resource "tls_private_key" "a" {
          algorithm   = "ECDSA"
          ecdsa_curve = "P256"
        }
        resource "tls_self_signed_cert" "a" {
          private_key_pem       = tls_private_key.a.private_key_pem
          validity_period_hours = 1
          ip_addresses          = ["127.0.0.1"]
          allowed_uses          = ["server_auth", "client_auth", "digital_signature", "cert_signing"]
          is_ca_certificate     = true
          subject { common_name = "collector" }
        }
        resource "local_sensitive_file" "a" {
          filename = "both.pem"
          content  = "${tls_self_signed_cert.a.cert_pem}${tls_private_key.a.private_key_pem}"
        }"""
        folder = Folder(self, main)
        folder.run(*APPLY)
        pem = str(folder.path / "both.pem")
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
        tls.load_cert_chain(pem)
        tls.verify_mode = ssl.CERT_REQUIRED
        collector = Collector(self, tls=tls)
        folder = Folder(self, ONE)
        self.assertIn("incomplete", folder.run("plan", OTEL_EXPORTER_OTLP_ENDPOINT=collector.url).stderr)
        files = {f"OTEL_EXPORTER_OTLP_{it}": pem for it in ("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY")}
        self.assertEqual(folder.run("plan", OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, **files).stderr, "")
        self.assertEqual([it.name for it in collector.spans()], ["plan", "firma plan"])
