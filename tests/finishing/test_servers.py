"""One command makes it all, and one destroys it, on real Kubernetes and PostgreSQL servers."""

import socket
import tempfile
import unittest
from pathlib import Path

from servers.corpus import Probe
from servers.kubernetes import Kubernetes
from servers.postgresql import Postgresql
from stage.folder import Folder
from stage.lab import SCRATCH

MAIN = """
variable "kubernetes_port" {}
variable "postgresql_port" {}
variable "generation" { default = 1 }

# Stands for a cluster, whose address is known only once it exists.
resource "terraform_data" "cluster" {
  input            = "https://127.0.0.1:${var.kubernetes_port}"
  triggers_replace = var.generation
}
provider "kubernetes" {
  host     = terraform_data.cluster.output
  token    = "sweep"
  insecure = true
}
resource "kubernetes_manifest" "crd" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "widgets.example.com" }
    spec = {
      group = "example.com"
      scope = "Namespaced"
      names = { kind = "Widget", plural = "widgets", singular = "widget" }
      versions = [{ name = "v1", served = true, storage = true, schema = { openAPIV3Schema = {
        type = "object", properties = { spec = { type = "object", properties = { size = { type = "integer" } } } }
      } } }]
    }
  }
}
resource "kubernetes_manifest" "widget" {
  depends_on = [kubernetes_manifest.crd]
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "one", namespace = "default" }
    spec       = { size = 3 }
  }
}

resource "terraform_data" "server" {
  input            = var.postgresql_port
  triggers_replace = var.generation
}
provider "postgresql" {
  host     = "127.0.0.1"
  port     = terraform_data.server.output
  username = "postgres"
  sslmode  = "disable"
}
resource "postgresql_role" "app" {
  name     = "app"
  login    = true
  password = "secret"
}
resource "postgresql_database" "app" {
  name  = "app"
  owner = postgresql_role.app.name
}
provider "postgresql" {
  alias     = "app"
  host      = "127.0.0.1"
  port      = terraform_data.server.output
  database  = postgresql_database.app.name
  username  = postgresql_role.app.id
  password  = postgresql_role.app.password
  superuser = false
  sslmode   = "disable"
}
resource "postgresql_schema" "own" {
  provider = postgresql.app
  name     = "own"
}
"""
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
WIDGET = "/apis/example.com/v1/namespaces/default/widgets/one"


class Servers(unittest.TestCase):
    def start(self, kind):
        server = kind(Path(tempfile.mkdtemp(dir=SCRATCH)))
        self.addCleanup(server.close)
        server.start()
        return server

    def setUp(self):
        self.kubernetes, self.postgresql = self.start(Kubernetes), self.start(Postgresql)
        self.kubernetes.wait_until_ready(lambda: self.kubernetes.read("GET", "/api/v1/namespaces/default"))
        # Where each provider goes if it is given no address. Nobody accepts there, so a connection stays in the queue.
        self.decoy = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.decoy.setblocking(False)
        port = self.decoy.getsockname()[1]
        self.folder = Folder(
            None,
            MAIN,
            TF_VAR_kubernetes_port=str(self.kubernetes.port),
            TF_VAR_postgresql_port=str(self.postgresql.port),
            KUBE_HOST=f"https://127.0.0.1:{port}",
            PGPORT=str(port),
            FIRMA_OFFLINE="1",
        )
        self.folder.run("init")

    def ask(self, query):
        return [it for it in self.postgresql.holds(Probe(ask=query, mark="")) if it]

    def test_one_command_makes_it_all_and_one_destroys_it(self):
        output = self.folder.run("apply -auto-approve")
        self.assertIn("Planning round 3", output)
        self.assertIn("Apply complete! Resources: 7 added, 0 changed, 0 destroyed.", output)
        self.assertEqual(self.kubernetes.read("GET", WIDGET)["spec"], {"size": 3})
        owned = "select classid::regclass from pg_shdepend where deptype = 'o' and refobjid = 'app'::regrole"
        self.assertCountEqual(self.ask(owned), ["pg_database", "pg_namespace"])
        self.folder.run("plan -detailed-exitcode")

        # Terraform would look for the objects at the decoy.
        output = self.folder.run("apply -auto-approve -var generation=2")
        self.assertIn("Apply complete! Resources: 2 added, 0 changed, 2 destroyed.", output)

        self.assertIn("7 destroyed", self.folder.run("destroy -auto-approve -var generation=2"))
        self.assertEqual(self.kubernetes.read("GET", CRDS)["items"], [])
        self.assertEqual(self.ask("select count(*) from pg_roles where rolname = 'app'"), ["0"])
        self.assertRaises(BlockingIOError, self.decoy.accept)
