"""What only the backend `kubernetes` has: ways to sign in, and states in several secrets."""

import json
import shutil
import subprocess
import unittest
from base64 import b64encode

from stage.certificates import AUTHORITY, CERTIFICATE, KEY
from stage.folder import Folder
from stage.front import Answer
from stage.kubernetes import kubernetes
from stage.lab import FIRMA, TERRAFORM, on_request
from test_sharing import APPLY, ITEMS, large_state

PLUGIN = """#!/bin/sh
echo "$1 $GREETING $KUBERNETES_EXEC_INFO" >> "$HOME/calls"
head -n 1 "$HOME/answers"
[ "$(wc -l < "$HOME/answers")" -le 1 ] || sed -i 1d "$HOME/answers"
"""
POD = """#!/bin/sh
exec unshare -rm sh -c 'mount -t tmpfs none /var/run && cp -r "$HOME/secrets" /var/run/ && exec "$@"' sh "$REAL" "$@"
"""
VERSION = "client.authentication.k8s.io/v1"
STATE = "tfstate-default-app"


def credentials(*statuses):
    return "".join(
        json.dumps({"apiVersion": VERSION, "kind": "ExecCredential", "status": it}) + "\n" for it in statuses
    )


class SigningIn(unittest.TestCase):
    def folder(self, user=None, env=None, **arguments):
        folder = Folder(kubernetes().backend(**{"config_path": "~/kube/config" if user else None} | arguments), ITEMS)
        folder.env |= env or {}
        if user:
            folder.write("~/kube/config", kubernetes().kubeconfig(user))
        return folder

    def test_files_are_merged_and_their_paths_start_from_their_own_folder(self):
        paths = ["~/missing", "~/a/config", "~/b/config"]
        folder = self.folder(env={"KUBE_CONFIG_PATHS": ":".join(paths), "KUBE_CTX": "größe"})
        authority = b64encode(AUTHORITY.read_bytes()).decode()
        first = f"""\ufeffcurrent-context: other
contexts:
- name: größe
  context: {{cluster: lab, user: me}}
clusters:
- name: lab
  cluster:
    server: https://localhost:{kubernetes().port}
    tls-server-name: a.s3.test
    certificate-authority-data: {authority}
"""
        folder.write(paths[1], first.replace("\n", "\r\n"))
        user = {"client-certificate": "certificate.pem", "client-key": "key.pem"}
        folder.write(paths[2], kubernetes().kubeconfig(user, server="https://127.0.0.1:1"))
        for file in (CERTIFICATE, KEY):
            shutil.copy(file, folder.home / "b")
        folder.run("init")
        folder.run(APPLY)
        folder.run("plan -detailed-exitcode", TERRAFORM)
        folder.env["KUBE_CTX_AUTH_INFO"] = "nobody"
        self.assertIn('there is no user "nobody" in ~/missing or', folder.fail("plan"))

    def test_a_plugin_runs_once_and_again_when_its_credential_is_spent(self):
        plugin = {"apiVersion": VERSION, "command": "./plugin", "args": ["a"], "provideClusterInfo": True}
        folder = self.folder({"exec": plugin | {"env": [{"name": "GREETING", "value": "hi"}]}})
        folder.write("~/kube/plugin", PLUGIN)
        calls = folder.home / "calls"
        folder.write("~/answers", credentials({"token": "team-token"}))
        folder.run("init")
        calls.unlink()
        folder.run(APPLY)
        [call] = calls.read_text().splitlines()
        self.assertEqual(json.loads(call.removeprefix("a hi "))["spec"]["cluster"]["server"], kubernetes().url)

        expired = {"token": "team-token", "expirationTimestamp": "2020-01-01T00:00:00Z"}
        certificate = {"clientCertificateData": CERTIFICATE.read_text(), "clientKeyData": KEY.read_text()}
        folder.write("~/answers", credentials({"token": "revoked"}, expired, certificate))
        calls.unlink()
        folder.run("plan -detailed-exitcode")
        self.assertEqual(len(calls.read_text().splitlines()), 3)

    def test_the_arguments_alone_with_an_exec_block(self):
        folder = Folder(None, ITEMS + 'variable "word" { default = "b" }', KUBE_HOST=kubernetes().url)
        folder.env["KUBE_NAMESPACE"] = kubernetes().backend().arguments["namespace"]
        folder.env["KUBE_CLUSTER_CA_CERT_DATA"] = AUTHORITY.read_text()
        exec = f'exec {{\napi_version = "{VERSION}"\ncommand = "plugin"\nargs = [var.word]\n}}'
        folder.write("backend.tf", f'terraform {{\nbackend "kubernetes" {{\nsecret_suffix = "a"\n{exec}\n}}\n}}')
        folder.write("~/plugin", PLUGIN)
        folder.write("~/answers", credentials({"token": "team-token"}))
        folder.run("init")
        folder.run(APPLY)
        self.assertIn("terraform_data.item[0]", folder.run("state list"))
        self.assertEqual({line[0] for line in (folder.home / "calls").read_text().splitlines()}, {"b"})

    def test_a_pod_uses_its_service_account(self):
        if subprocess.call(["unshare", "-rm", "true"], stderr=subprocess.DEVNULL):
            self.skipTest("it needs a mount namespace")
        pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(kubernetes().port)}
        folder = self.folder(env=pod | {"SSL_CERT_FILE": "/dev/null"}, in_cluster_config=True)
        folder.write("~/secrets/kubernetes.io/serviceaccount/token", "team-token\n")
        folder.write("~/secrets/kubernetes.io/serviceaccount/ca.crt", AUTHORITY.read_text())
        inside = folder.write("~/inside", POD)
        for engine, line in [(FIRMA, "init"), (FIRMA, APPLY), (TERRAFORM, "plan -detailed-exitcode")]:
            folder.env["REAL"] = engine
            folder.run(line, inside)

    def test_a_kubeconfig_may_act_as_another_user(self):
        folder = self.folder({"token": "admin-token", "as": "guest", "as-groups": ["a", "b"]})
        self.assertIn('User "guest" cannot', folder.fail("init"))

    def test_a_proxy_gets_even_what_is_for_this_machine(self):
        front = kubernetes().front
        folder = self.folder({"token": "team-token"}, proxy_url=front.url)
        front.reset()
        folder.run("init")
        self.assertEqual({each.headers["Host"] for each in front.requests}, {f"127.0.0.1:{kubernetes().port}"})

    def test_what_cannot_work_is_named(self):
        good = {"token": "team-token"}
        for folder, reason in [
            (self.folder(), "no cluster is named"),
            (self.folder(config_path="~/none"), "there is no kubeconfig in ~/none"),
            (self.folder(in_cluster_config=True), "needs KUBERNETES_SERVICE_HOST"),
            (self.folder({"auth-provider": {"name": "oidc"}}), "auth-provider is not supported"),
            (self.folder({"token": "hunter2"}), "401 Unauthorized"),
            (self.folder(good, secret_suffix="a-1"), "must not end in a number"),
            (self.folder(good, labels={"tfstate": "no"}), "labels must not have tfstate"),
            (self.folder({"token": "admin-token"}, host=kubernetes().url + "/apis/none"), "404 Not Found"),
        ]:
            output = folder.fail("init")
            self.assertIn(reason, output)
            self.assertNotIn("hunter2", output)


class Secrets(unittest.TestCase):
    def setUp(self):
        self.backend = kubernetes().backend(labels={"team": "a"})
        self.folder = Folder(self.backend, ITEMS)
        self.folder.run("init")
        self.addCleanup(self.backend.front.reset)

    def names(self):
        return [name.removeprefix(STATE) for name in kubernetes().secrets(self.backend)]

    def push(self, mebibytes, engine=FIRMA, status=0):
        state = large_state(int(mebibytes * 2**20))
        self.folder.write("pushed", json.dumps(state))
        self.folder.run("state push -force pushed", engine, status)
        return state["outputs"]["noise"]["value"]

    def check(self, noise, engine):
        self.assertTrue(self.folder.run("output -raw noise", engine) == noise)

    @on_request
    def test_a_state_grows_and_shrinks_under_both_tools(self):
        self.check(self.push(2.1), TERRAFORM)
        self.assertEqual(self.names(), ["", "-part-1", "-part-2"])
        self.check(self.push(1.1, TERRAFORM), FIRMA)
        self.check(self.push(0.1), TERRAFORM)
        self.assertEqual(self.names(), [""])

    def test_a_write_that_is_cut_short_leaves_a_whole_state(self):
        def refuse(ending):
            self.backend.front.fault = lambda it: (
                Answer(400) if it.method == "PUT" and it.path.endswith(ending) else None
            )

        old = self.push(1.1)
        refuse(STATE)
        self.push(1.1, status=1)
        self.check(old, FIRMA)
        refuse("-part-1")
        new = self.push(1.1, status=1)
        self.check(new, FIRMA)
        self.backend.front.reset()
        self.folder.run("plan")
        self.check(new, TERRAFORM)
        self.assertEqual(self.names(), ["", "-part-1"])

    def test_labels_and_what_others_have_added_stay(self):
        self.folder.run(APPLY)
        secret = kubernetes().secrets(self.backend)[STATE]
        secret["metadata"]["annotations"]["backup"] = "daily"
        kubernetes().call("PUT", f"/api/v1/namespaces/{secret['metadata']['namespace']}/secrets/{STATE}", secret)
        self.folder.choose(self.backend.given(labels={"cost": "b"}))
        self.folder.run("init -reconfigure")
        self.assertIn("1 added", self.folder.run(f"{APPLY} -var n=2"))
        metadata = kubernetes().secrets(self.backend)[STATE]["metadata"]
        self.assertEqual(
            [metadata["annotations"]["backup"], *map(metadata["labels"].get, ["team", "cost"])], ["daily", "a", "b"]
        )
        self.folder.run("plan -detailed-exitcode -var n=2", TERRAFORM)

    def test_the_secret_of_another_state_with_the_same_name_is_left_alone(self):
        self.folder.run("workspace new a-b")
        other = Folder(self.backend.given(secret_suffix="b-app"), ITEMS, TF_WORKSPACE="a")
        self.assertIn("lacks the labels of this workspace", other.fail("init"))
