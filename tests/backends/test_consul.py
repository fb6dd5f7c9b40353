"""What only the backend `consul` has: chunks, sessions, tokens and TLS."""

import json
import shutil
import unittest

from stage.certificates import AUTHORITY, CERTIFICATE, KEY
from stage.consul import SESSIONS, TEAM, consul
from stage.folder import Folder
from stage.front import Answer
from stage.lab import FIRMA, TERRAFORM, wait_until
from test_sharing import APPLY, ITEMS, QUESTION, large_state


class Consul(unittest.TestCase):
    def setUp(self):
        self.backend = consul().backend()
        self.folder = Folder(self.backend, ITEMS)
        self.backend.front.reset()
        self.addCleanup(self.backend.front.reset)

    def exchange(self, size, writer, reader):
        """Gives the number of chunks."""
        state = large_state(size)
        self.folder.write("pushed", json.dumps(state))
        self.folder.run("state push -force pushed", writer)
        self.assertTrue(self.folder.run("output -raw noise", reader) == state["outputs"]["noise"]["value"])
        return sum("/tfstate." in key for key in consul().keys(self.backend))

    def test_a_state_grows_and_shrinks_under_both_tools(self):
        for gzip, chunks in [(False, 3), (True, 2)]:
            self.folder.choose(self.backend.given(gzip=gzip))
            self.folder.run("init -reconfigure")
            self.assertEqual(self.exchange(900_000, FIRMA, TERRAFORM), chunks)
            self.assertEqual(self.exchange(900_000, TERRAFORM, FIRMA), chunks)
            self.assertEqual(self.exchange(1000, FIRMA, TERRAFORM), 0)

    def test_a_server_that_takes_less_gets_smaller_chunks(self):
        self.folder.run("init")
        self.backend.front.fault = lambda request: Answer(413) if len(request.body) > 140_000 else None
        self.assertEqual(self.exchange(150_000, FIRMA, TERRAFORM), 2)

    def test_a_missing_chunk_is_an_error(self):
        self.folder.run("init")
        self.exchange(400_000, FIRMA, FIRMA)
        consul().call("DELETE", f"kv/{self.backend.arguments['path']}{consul().keys(self.backend)[-1]}")
        self.assertIn("one of its chunks is missing", self.folder.fail("plan"))

    def test_a_session_is_renewed_and_replaced_if_it_ends(self):
        def holder():
            return next(
                (it.get("Session") for it in consul().call("GET", f"kv/{self.backend.arguments['path']}/.lock")), None
            )

        self.folder.run("init")
        with self.folder.start("apply") as run:
            run.wait_for(QUESTION)
            first = holder()
            consul().call("PUT", f"session/destroy/{first}")
            wait_until(holder, "a new session")
            second = holder()
            self.assertIn(f"/v1/session/renew/{first}", [each.path for each in self.backend.front.requests])
            self.assertIn(second, self.folder.copy().fail("plan", TERRAFORM))
            self.assertIn("The state lock was lost", run.finish("yes\n"))
        self.assertEqual((holder(), consul().call("GET", f"session/info/{second}")), (None, []))

    def test_with_no_lock_no_session_is_needed(self):
        folder = Folder(self.backend.given(lock=False, access_token=consul().token_for(TEAM)), ITEMS)
        folder.run("init")
        folder.run(APPLY)
        folder.run("plan -detailed-exitcode", TERRAFORM)

    def test_a_token_for_terraforms_own_keys_leaves_the_journal_here(self):
        path = self.backend.arguments["path"]
        rules = "".join(f'key "{path}{it}" {{ policy = "write" }}\n' for it in ("", "/.lock", "/.lockinfo"))
        self.folder.env["CONSUL_HTTP_TOKEN_FILE"] = self.folder.write(
            "~/token", consul().token_for(rules + SESSIONS) + "\r\n"
        )
        self.folder.run("init")
        self.assertIn("The journal is in", self.folder.run(APPLY))
        self.folder.run("plan -detailed-exitcode", TERRAFORM)

    def test_tls_with_a_client_certificate(self):
        folder = Folder(self.backend.given(address=None, cert_file=str(CERTIFICATE)), ITEMS, SSL_CERT_FILE="/dev/null")
        folder.env |= {"CONSUL_HTTP_ADDR": consul().secure_address.replace("127.0.0.1", "localhost")}
        folder.env |= {"CONSUL_HTTP_SSL": "true", "CONSUL_CLIENT_KEY": str(KEY)}
        self.assertIn("unknown authority", folder.fail("init"))
        (folder.home / "trusted").mkdir()
        shutil.copy(AUTHORITY, folder.home / "trusted")
        folder.env["CONSUL_CAPATH"] = str(folder.home / "trusted")
        self.assertIn("not valid for name", folder.fail("init"))
        folder.env["CONSUL_TLS_SERVER_NAME"] = "a.s3.test"
        folder.run("init")
        folder.run(APPLY)
        folder.run("plan -detailed-exitcode", TERRAFORM)

    def test_what_cannot_work_is_named(self):
        for arguments, reason in [
            ({"path": "others/a"}, "Permission denied"),
            ({"access_token": "hunter2"}, "ACL not found"),
            ({"address": "unix:///nowhere"}, "unix:// is not supported"),
            ({"address": f"http://{self.backend.front.host}/elsewhere"}, "404 Not Found"),
            ({"datacenter": "far"}, "No path to datacenter"),
            ({"path": "/team/a"}, "must not start with a slash"),
            ({"key_file": str(KEY)}, "need each other"),
        ]:
            output = Folder(self.backend.given(**arguments), ITEMS).fail("init")
            self.assertIn(reason, output)
            self.assertNotIn("hunter2", output)
