"""firma and OpenTofu read each other's encrypted states, with every key provider and method."""

import json
import sys
import unittest

from stage import keys
from stage.aws import aws, error
from stage.folder import Folder
from stage.front import Answer, Front
from stage.lab import FIRMA, TOFU
from stage.postgres import postgres
from stage.rest import rest
from test_sharing import APPLY

SECRET = "planted-password"
MAIN = f"""
variable "n" {{ default = 1 }}
resource "terraform_data" "item" {{
  count = var.n
  input = "{SECRET[:7]}${{"{SECRET[7:]}"}}"
}}
output "secret" {{ value = terraform_data.item[0].output }}
"""
PASSPHRASE = {"passphrase": "größer als sechzehn", "hash_function": "sha256", "iterations": 200_000}

KEY_PROGRAM = """
import base64, hashlib, json, os, sys
print(json.dumps({"magic": "OpenTofu-External-Key-Provider", "version": 1}), flush=True)
key = lambda salt: base64.b64encode(hashlib.sha256(salt.encode()).digest()).decode()
# This fails on the null of the protocol, which OpenTofu 1.11 never sends.
old, new = json.load(sys.stdin)["external_data"], os.urandom(8).hex()
keys = {"encryption_key": key(new)} | ({"decryption_key": key(old["salt"])} if old else {})
print(json.dumps({"keys": keys, "meta": {"external_data": {"salt": new}}}))
"""
METHOD_PROGRAM = """
import base64, itertools, json, sys
print(json.dumps({"magic": "OpenTofu-External-Encryption-Method", "version": 1}), flush=True)
given = {name: base64.b64decode(text) for name, text in json.load(sys.stdin).items()}
mixed = bytes(a ^ b for a, b in zip(given["payload"], itertools.cycle(given["key"])))
print(json.dumps({"payload": base64.b64encode(mixed).decode()}))
"""


def setting(kind, arguments, **more):
    """TF_ENCRYPTION in JSON, for a state with this key provider."""
    method = {"aes_gcm": {"all": {"keys": f"key_provider.{kind}.key"}}}
    usual = {"key_provider": {kind: {"key": arguments}}, "method": method, "state": {"method": "method.aes_gcm.all"}}
    return json.dumps(usual | more)


def python(program):
    return [sys.executable, "-S", "-c", program]


def leaks(folder):
    return [path.name for path in folder.home.rglob("*") if is_stored(path) and SECRET.encode() in path.read_bytes()]


def is_stored(path):
    """Commands print the secret, and the stage keeps what they print in files called `output`."""
    return path.is_file() and path.name != "output"


class Keys(unittest.TestCase):
    def take_turns(self, folder, **for_tofu):
        ours = dict(folder.env)
        for n, engine in enumerate([TOFU, FIRMA, TOFU], 1):
            folder.env = ours | (for_tofu if engine == TOFU else {})
            self.assertIn("1 added, 0 changed", folder.run(f"{APPLY} -var n={n}", engine))
            self.assertEqual(leaks(folder), [])
        folder.env = ours

    def test_pbkdf2_with_its_defaults_and_variables(self):
        block = """
        variable "half" { sensitive = true }
        locals { whole = "${var.half}/${terraform.workspace}" }
        terraform {
          encryption {
            key_provider "pbkdf2" "key" { passphrase = upper(local.whole) }
            state { enforced = true }
          }
        }
        """
        rest = 'method "aes_gcm" "all" { keys = key_provider.pbkdf2.key }\nstate { method = method.aes_gcm.all }'
        folder = Folder(None, MAIN + block, TF_ENCRYPTION=rest, TF_VAR_half="the first half")
        folder.run(APPLY, TOFU)
        self.assertIn("1 added", folder.run(f"{APPLY} -var n=2"))
        self.assertIn(SECRET, folder.run("output", TOFU))

    def test_each_length_of_key_with_an_alias_and_additional_data(self):
        for length in (16, 24):
            method = {"aes_gcm": {"all": {"keys": "${key_provider.pbkdf2.key}", "aad": [1, 2, 255]}}}
            arguments = PASSPHRASE | {"key_length": length, "salt_length": 9, "encrypted_metadata_alias": "shared"}
            self.take_turns(Folder(None, MAIN, TF_ENCRYPTION=setting("pbkdf2", arguments, method=method)))

    def test_a_chain_from_a_program(self):
        chained = {"chain": "${key_provider.external.first}", "hash_function": "sha256", "iterations": 200_000}
        providers = {"external": {"first": {"command": python(KEY_PROGRAM)}}, "pbkdf2": {"key": chained}}
        self.take_turns(Folder(None, MAIN, TF_ENCRYPTION=setting("pbkdf2", {}, key_provider=providers)))

    def test_a_method_that_is_a_program(self):
        commands = dict.fromkeys(["encrypt_command", "decrypt_command"], python(METHOD_PROGRAM))
        more = {
            "method": {"external": {"all": commands | {"keys": "${key_provider.pbkdf2.key}"}}},
            "state": {"method": "method.external.all"},
        }
        self.take_turns(Folder(None, MAIN, TF_ENCRYPTION=setting("pbkdf2", PASSPHRASE, **more)))

    def with_aws_kms(self, **arguments):
        key = aws().client("kms").create_key()["KeyMetadata"]["KeyId"]
        usual = {"kms_key_id": key, "key_spec": "AES_256", "region": "us-east-1", "max_retries": 1}
        usual["endpoints"] = dict.fromkeys(["sts", "iam"], aws().front.url)
        env = aws().backend().env | {"AWS_ENDPOINT_URL_KMS": aws().front.url}
        self.addCleanup(aws().front.reset)
        return Folder(None, MAIN, TF_ENCRYPTION=setting("aws_kms", usual | arguments), **env)

    def test_aws_kms(self):
        folder = self.with_aws_kms()
        self.take_turns(folder)
        for line, calls in [(f"{APPLY} -var n=9", ["Decrypt", "GenerateDataKey"]), ("plan", ["Decrypt"])]:
            aws().front.reset()
            folder.run(line)
            self.assertEqual([each.headers["X-Amz-Target"].split(".")[1] for each in aws().front.requests], calls)

    def test_aws_kms_with_a_role_and_an_account(self):
        role = {"role_arn": "arn:aws:iam::123456789012:role/keys"}
        folder = self.with_aws_kms(assume_role_with_web_identity={}, allowed_account_ids=["123456789012"])
        folder.env |= {"AWS_ROLE_ARN": role["role_arn"], "AWS_WEB_IDENTITY_TOKEN": "proof"}
        aws().front.reset()
        folder.run(APPLY)
        self.assertEqual(aws().front.requests[0].form["WebIdentityToken"], "proof")
        folder = self.with_aws_kms(assume_role=role, forbidden_account_ids=["123456789012"])
        self.assertIn("account 123456789012 is not allowed", folder.fail(APPLY))

    def test_a_key_that_may_only_decrypt_plans_and_stops_an_apply_before_any_change(self):
        folder = self.with_aws_kms()
        folder.run(APPLY)
        denial = error(400, "AccessDeniedException")
        aws().front.fault = lambda request: None if "Decrypt" in request.headers["X-Amz-Target"] else denial
        folder.run("plan -detailed-exitcode")
        output = folder.fail(f"{APPLY} -var n=2")
        self.assertIn("AccessDeniedException", output)
        self.assertNotIn("Creating", output)

    def test_gcp_kms(self):
        arguments = {"kms_encryption_key": keys.GOOGLE_KEY, "key_length": 32}
        env = {"GOOGLE_OAUTH_ACCESS_TOKEN": "good", "HTTPS_PROXY": keys.cloud_kms().url}
        folder = Folder(None, MAIN, TF_ENCRYPTION=setting("gcp_kms", arguments), **env)
        self.take_turns(folder, HTTPS_PROXY=keys.cloud_kms_over_grpc())

    def test_azure_vault(self):
        for more in ({}, {"symmetric": True, "symmetric_key_size": 256}):
            arguments = {"vault_uri": keys.AZURE_VAULT, "vault_key_name": "state", "key_length": 32} | more
            env = {"TF_ENCRYPTION": setting("azure_vault", arguments), "HTTPS_PROXY": keys.key_vault().url}
            folder = Folder(None, MAIN, **env)
            folder.write("~/az", keys.AZ)
            self.take_turns(folder)

    def test_openbao(self):
        active = keys.vault()
        standby = Front(lambda request: Answer(307, headers=[("Location", f"https://{active.host}{request.target}")]))
        self.addCleanup(standby.close)
        arguments = {"key_name": "state", "transit_engine_path": "/wrap", "key_length": 16}
        env = {"BAO_ADDR": f"https://{standby.host}", "VAULT_TOKEN": "root"}
        folder = Folder(None, MAIN, TF_ENCRYPTION=setting("openbao", arguments), **env)
        self.take_turns(folder)
        folder.env["BAO_TOKEN"] = "hunter2"
        output = folder.fail("plan")
        self.assertIn("permission denied", output)
        self.assertNotIn("hunter2", output)


class Places(unittest.TestCase):
    def encrypted(self, backend, main=MAIN, **more):
        folder = Folder(backend, main, TF_ENCRYPTION=setting("pbkdf2", PASSPHRASE, **more))
        folder.run("init")
        return folder

    def test_backends(self):
        s3 = aws().backend(dynamodb_table="locks")
        del s3.arguments["endpoints"]["sso"]
        for backend in (s3, postgres().backend(), rest().backend()):
            folder = self.encrypted(backend)
            folder.run(APPLY)
            theirs = Folder(backend, MAIN, TF_ENCRYPTION=folder.env["TF_ENCRYPTION"])
            theirs.run("init", TOFU)
            self.assertIn("1 added", theirs.run(f"{APPLY} -var n=2", TOFU))
            folder.run("plan -detailed-exitcode -var n=2")
            del folder.env["TF_ENCRYPTION"]
            self.assertIn("it is encrypted", folder.fail(APPLY))

    def test_a_remote_state_is_read_with_the_key_for_its_data_source(self):
        producer = self.encrypted(None)
        producer.run(APPLY, TOFU)
        main = f"""
        data "terraform_remote_state" "net" {{
          backend = "local"
          config  = {{ path = "{producer.path}/terraform.tfstate" }}
        }}
        output "secret" {{ value = data.terraform_remote_state.net.outputs.secret }}
        """
        method = {"method": "method.aes_gcm.all"}
        for sources in ({"default": method}, {"remote_state_data_source": {"net": method}}):
            self.assertIn(SECRET, self.encrypted(None, main, remote_state_data_sources=sources).run("plan"))
        self.assertIn("it is encrypted", self.encrypted(None, main).fail("plan"))

    def test_doctor_gives_opentofu_the_variables_for_its_key(self):
        block = """
        variable "passphrase" {}
        terraform {
          encryption {
            key_provider "pbkdf2" "key" { passphrase = var.passphrase }
            method "aes_gcm" "key" { keys = key_provider.pbkdf2.key }
            plan { method = method.aes_gcm.key }
          }
        }
        """
        line = f"doctor -compare={TOFU} -var passphrase=sixteen-characters"
        self.assertIn("plans the same", Folder(None, MAIN + block).run(line))

    def test_doctor_lends_opentofu_an_encrypted_copy(self):
        folder = self.encrypted(None)
        folder.run(APPLY)
        self.assertIn("plans the same", folder.run(f"doctor -compare={TOFU}"))
