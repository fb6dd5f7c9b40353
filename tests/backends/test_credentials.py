"""Each way to sign in. Every metadata service and identity provider here is a mock on loopback."""

import hashlib
import json
import unittest
from base64 import urlsafe_b64decode
from dataclasses import replace
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from stage import certificates
from stage.aws import aws, secret_of, signer
from stage.azure import STORAGE, azure, signature
from stage.folder import Folder
from stage.front import Answer, Front, Request, as_json
from stage.google import google
from stage.postgres import postgres
from stage.rest import rest
from test_sharing import APPLY, ITEMS, QUESTION

ROLE = "arn:aws:iam::123456789012:role/"
POLICY = "arn:aws:iam::aws:policy/ReadOnlyAccess"
JWT = "urn:ietf:params:oauth:token-type:jwt"
LIFETIME = "x-aws-ec2-metadata-token-ttl-seconds"
LATER = "2100-01-01T00:00:00Z"


def keys(name, token="Token", until=LATER):
    return {"AccessKeyId": name, "SecretAccessKey": secret_of(name), token: "token", "Expiration": until}


def ini(name):
    return f"aws_access_key_id = {name}\r\naws_secret_access_key = {secret_of(name)}\r\n"


def aws_identities(request):
    roles = "/latest/meta-data/iam/security-credentials/"
    match request.method, request.path:
        case "PUT", "/latest/api/token":
            return Answer(200, b"session", [(LIFETIME, request.headers[LIFETIME])])
        case "GET", path if path.startswith(roles) and request.headers["x-aws-ec2-metadata-token"] == "session":
            return Answer(200, b"web\n") if path == roles else as_json(keys("INSTANCE"))
        case "GET", "/container" if request.headers["Authorization"] == "pod":
            return as_json(keys("CONTAINER"))
        case "POST", "/token" if json.loads(request.body)["refreshToken"] == "first":
            return as_json({"accessToken": "fresh", "expiresIn": 3600, "refreshToken": "second"})
        case "GET", "/federation/credentials" if request.headers["x-amz-sso_bearer_token"] == "fresh":
            name = request.query["role_name"]
            found = {"accessKeyId": name, "secretAccessKey": secret_of(name), "sessionToken": "token"}
            return as_json({"roleCredentials": found | {"expiration": 4 * 10**12}})
    return Answer(401)


class Aws(unittest.TestCase):
    def setUp(self):
        self.mock = Front(aws_identities)
        self.addCleanup(self.mock.close)
        endpoints = dict.fromkeys(["s3", "sts"], aws().front.url) | {"sso": self.mock.url}
        self.backend = replace(aws().backend(endpoints=endpoints), env={})
        self.folder = Folder(self.backend, ITEMS, AWS_EC2_METADATA_SERVICE_ENDPOINT=self.mock.url)
        self.folder.env["AWS_ENDPOINT_URL_SSO_OIDC"] = self.mock.url

    def identity(self, **arguments):
        """Who reads the bucket: a key, and then each role that was assumed."""
        aws().front.reset()
        self.folder.choose(self.backend.given(**arguments))
        self.folder.run("init -reconfigure")
        [key] = {signer(each) for each in aws().front.requests if each.method == "GET"}
        roles = []
        while key in aws().sessions:
            request = aws().sessions[key][1]
            roles.insert(0, request.form["RoleArn"].removeprefix(ROLE))
            key = signer(request) or request.form["WebIdentityToken"]
        return [key, *roles]

    def test_each_source_comes_before_the_last(self):
        folder, env = self.folder, self.folder.env
        self.assertIn("no AWS credentials", folder.fail("init"))
        self.assertEqual(self.mock.requests, [])
        self.assertEqual(self.identity(skip_metadata_api_check=False), ["INSTANCE"])
        env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{self.mock.url}/container"
        env["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = folder.write("~/pod", "pod\n")
        self.assertEqual(self.identity(), ["CONTAINER"])
        folder.write("~/.aws/credentials", f"\ufeff[default]\r\n{ini('DEFAULT')}[named]\r\n{ini('NAMED')}")
        self.assertEqual(self.identity(), ["DEFAULT"])
        env["AWS_PROFILE"] = "named"
        self.assertEqual(self.identity(), ["NAMED"])
        env |= {"AWS_WEB_IDENTITY_TOKEN_FILE": folder.write("~/jwt", "jwt\n"), "AWS_ROLE_ARN": f"{ROLE}ci"}
        self.assertEqual(self.identity(), ["jwt", "ci"])
        env |= {"AWS_ACCESS_KEY_ID": "VARIABLE", "AWS_SECRET_ACCESS_KEY": secret_of("VARIABLE")}
        self.assertEqual(self.identity(), ["VARIABLE"])
        self.assertEqual(self.identity(profile="default"), ["DEFAULT"])
        self.assertEqual(self.identity(profile="default", access_key="OWN", secret_key=secret_of("OWN")), ["OWN"])
        web = {"role_arn": f"{ROLE}web", "web_identity_token": "given"}
        role = {"role_arn": f"{ROLE}last", "duration": "1h30m", "external_id": "a b", "tags": {"team": "x&y"}}
        role |= {"source_identity": "me", "transitive_tag_keys": ["team"], "policy_arns": [POLICY]}
        self.assertEqual(self.identity(assume_role_with_web_identity=web, assume_role=role), ["given", "web", "last"])
        [asked] = [each.form for each in aws().front.requests if each.form.get("Action") == "AssumeRole"]
        expected = {"DurationSeconds": "5400", "ExternalId": "a b", "Tags.member.1.Value": "x&y"}
        expected |= {"SourceIdentity": "me", "TransitiveTagKeys.member.1": "team", "PolicyArns.member.1.arn": POLICY}
        self.assertEqual({name: asked[name] for name in expected}, expected)

    def test_profiles(self):
        folder = self.folder
        folder.env["AWS_EC2_METADATA_DISABLED"] = "false"
        printed = folder.write("~/keys.json", json.dumps(keys("PROCESS", "SessionToken") | {"Version": 1}))
        profiles = {
            "process": f'credential_process = cat "{printed}"',
            "near": f"source_profile = process\nrole_arn = {ROLE}near",
            "far": f"source_profile = near\nrole_arn = {ROLE}far",
            "self": f"source_profile = self\nrole_arn = {ROLE}self\n{ini('SELF')}",
            "machine": f"credential_source = Ec2InstanceMetadata\nrole_arn = {ROLE}machine",
            "portal": "sso_session = firm\nsso_account_id = 1\nsso_role_name = PORTAL",
            "repeated": "sso_session = firm\nsso_account_id = 1\nsso_role_name = AGAIN\nsso_region = us-east-1",
            "both": f'credential_process = cat "{printed}"\n{ini("BOTH")}',
            "long": f"role_arn = {ROLE}long\nduration_seconds = 7200\n{ini('LONG')}",
            "loop": f"source_profile = loop\nrole_arn = {ROLE}loop",
            "mfa": f"source_profile = process\nrole_arn = {ROLE}mfa\nmfa_serial = 1",
        }
        text = "".join(f"[profile {name}]\n{body}\n" for name, body in profiles.items())
        folder.write(
            "~/.aws/config", text + "[sso-session firm]\nsso_region = us-east-1\nsso_start_url = https://a.test"
        )
        expired = {"accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z", "refreshToken": "first"}
        name = f"~/.aws/sso/cache/{hashlib.sha1(b'firm').hexdigest()}.json"
        registration = {"clientId": "a", "clientSecret": "b", "registrationExpiresAt": LATER}
        cache = folder.write(name, json.dumps(expired | registration))

        self.assertEqual(self.identity(profile="far"), ["PROCESS", "near", "far"])
        self.assertEqual(self.identity(profile="self"), ["SELF", "self"])
        self.assertEqual(self.identity(profile="machine"), ["INSTANCE", "machine"])
        for _ in range(2):
            self.assertEqual(self.identity(profile="portal"), ["PORTAL"])
        self.assertEqual(self.identity(profile="repeated"), ["AGAIN"])
        self.assertEqual(self.identity(profile="both"), ["BOTH"])
        self.assertEqual(self.identity(profile="long"), ["LONG", "long"])
        self.assertEqual(aws().front.requests[0].form["DurationSeconds"], "7200")
        self.assertEqual(json.loads(Path(cache).read_text())["refreshToken"], "second")
        for name, words in [("loop", "is its own source"), ("mfa", "needs an MFA code"), ("absent", "does not exist")]:
            self.assertIn(words, folder.fail(f"init -reconfigure -backend-config=profile={name}"))

    def test_a_source_that_fails_is_an_error_that_names_the_cause(self) -> None:
        """The metadata service has good keys, which no failure may fall back on."""
        folder = self.folder
        portal = "sso_account_id = 1\nsso_role_name = A\nsso_region = us-east-1"
        profiles = {
            "process": "credential_process = echo hunter2; exit 3",
            "orphan": f"source_profile = absent\nrole_arn = {ROLE}a",
            "denied": f"role_arn = {ROLE}a\naws_access_key_id = A\naws_secret_access_key = hunter2",
            "partial": "sso_start_url = https://a.test",
            "new": f"sso_start_url = https://new.test\n{portal}",
            "revoked": f"sso_start_url = https://revoked.test\n{portal}",
        }
        folder.write("~/.aws/config", "".join(f"[profile {name}]\n{body}\n" for name, body in profiles.items()))
        cache = f"~/.aws/sso/cache/{hashlib.sha1(b'https://revoked.test').hexdigest()}.json"
        folder.write(cache, json.dumps({"accessToken": "hunter2", "expiresAt": LATER}))
        usual = folder.env | {"AWS_EC2_METADATA_DISABLED": "false", "AWS_CONTAINER_AUTHORIZATION_TOKEN": "hunter2"}
        for env, words in [
            ({"AWS_PROFILE": "process"}, "exit status: 3"),
            ({"AWS_PROFILE": "orphan"}, '"absent" does not exist'),
            ({"AWS_PROFILE": "denied"}, "403 Forbidden: SignatureDoesNotMatch"),
            ({"AWS_PROFILE": "partial"}, "sso_account_id is not set"),
            ({"AWS_PROFILE": "new"}, 'needs "aws sso login"'),
            ({"AWS_PROFILE": "revoked"}, "401 Unauthorized"),
            ({"AWS_WEB_IDENTITY_TOKEN_FILE": "jwt"}, "needs AWS_ROLE_ARN"),
            ({"AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.mock.url}/container"}, "401 Unauthorized"),
        ]:
            with self.subTest(env):
                folder.env = usual | env
                output = " ".join(folder.fail("init").split())
                self.assertIn(words, output)
                self.assertNotIn("hunter2", output)
        self.assertEqual([each.path for each in self.mock.requests], ["/federation/credentials", "/container"])

    def test_version_1_of_the_metadata_service_serves_unless_it_is_forbidden(self) -> None:
        def version_1(request: Request) -> Answer:
            if request.method == "PUT" or "x-aws-ec2-metadata-token" in request.headers:
                return Answer(405)
            return Answer(200, b"web") if request.path.endswith("/") else as_json(keys("OLD"))

        self.mock.fault = version_1
        self.assertEqual(self.identity(skip_metadata_api_check=False), ["OLD"])
        self.folder.env["AWS_EC2_METADATA_V1_DISABLED"] = "true"
        self.assertIn("405", self.folder.fail("init -reconfigure"))

    def test_keys_are_renewed_during_a_run(self):
        folder, past = self.folder, "2020-01-01T00:00:00Z"
        printed = folder.write("~/keys.json", json.dumps(keys("OLD", until=past)))
        folder.write("~/.aws/config", f"[default]\ncredential_process = cat {printed}")
        self.assertEqual(self.identity(), ["OLD"])
        with folder.start("apply") as run:
            run.wait_for(QUESTION)
            aws().front.reset()
            folder.write("~/keys.json", json.dumps(keys("NEW")))
            run.finish("yes\n")
        self.assertEqual({signer(each) for each in aws().front.requests}, {"NEW"})


def google_identities(request):
    form = json.loads(request.body) if request.headers["Content-Type"] == "application/json" else request.form
    if "assertion" in form:
        signed, _, proof = form["assertion"].rpartition(".")
        public = certificates.PRIVATE.public_key()
        public.verify(urlsafe_b64decode(proof + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        claims = json.loads(urlsafe_b64decode(signed.split(".")[1] + "=="))
        token = "good" if claims["iss"] == "robot" and claims["scope"].endswith("read_write") else "may impersonate"
    elif request.path == "/impersonate" and request.headers["Authorization"] == "Bearer may impersonate":
        return as_json({"accessToken": "good", "expireTime": LATER})
    elif request.path == "/subject" and request.headers["Authorization"] == "job":
        return as_json({"value": "outside"})
    elif form.get("subject_token") == "outside" and form["audience"] == "pool":
        token = "good" if form["scope"].endswith("read_write") else "may impersonate"
    elif form.get("refresh_token") == "mine" or request.headers["Metadata-Flavor"] == "Google":
        token = "good"
    else:
        return as_json({"error": "invalid_grant", "error_description": "Not so.", "request": form}, 401)
    return as_json({"access_token": token, "expires_in": 3600})


class Google(unittest.TestCase):
    def test_each_kind_of_credentials_gets_a_token(self):
        mock, backend = Front(google_identities), google().backend(access_token=None)
        self.addCleanup(mock.close)
        self.assertIn("no Google credentials", Folder(backend).fail("init"))
        Folder(backend, GCE_METADATA_HOST=mock.host).run("init")
        robot = {"type": "service_account", "client_email": "robot", "private_key": certificates.KEY.read_text()}
        robot |= {"token_uri": mock.url}
        user = {"type": "authorized_user", "refresh_token": "mine", "client_id": "a", "client_secret": "b"}
        outside = {"type": "external_account", "audience": "pool", "subject_token_type": "jwt", "token_url": mock.url}
        asked = {"url": f"{mock.url}/subject", "headers": {"Authorization": "job"}}
        asked |= {"format": {"type": "json", "subject_token_field_name": "value"}}
        acting = {"service_account_impersonation_url": f"{mock.url}/impersonate"}
        pkcs1 = certificates.PRIVATE.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        for document in [
            robot,
            robot | {"private_key": pkcs1.decode()},
            user | {"token_uri": mock.url},
            user | {"type": "external_account_authorized_user", "token_url": mock.url},
            outside | {"credential_source": {"file": "subject"}},
            outside | acting | {"credential_source": asked},
            acting | {"type": "impersonated_service_account", "source_credentials": robot},
        ]:
            folder = Folder(backend)
            folder.write("subject", "outside\n")
            folder.write("~/.config/gcloud/application_default_credentials.json", json.dumps(document))
            folder.run("init")
        Folder(backend, GOOGLE_CREDENTIALS=json.dumps(robot)).run("init")
        broken = Folder(backend, GOOGLE_CREDENTIALS=json.dumps(robot)[:-1]).fail("init")
        self.assertIn("neither JSON nor", broken)
        self.assertNotIn("PRIVATE", broken)

    def external_account(self, source: dict[str, object], **fields: str) -> tuple[Folder, Front]:
        """The metadata service has a good token, which no failure may fall back on."""
        mock = Front(google_identities)
        self.addCleanup(mock.close)
        document = {"type": "external_account", "audience": "pool", "subject_token_type": JWT, "token_url": mock.url}
        credentials = json.dumps(document | fields | {"credential_source": source})
        return Folder(google().backend(access_token=None, credentials=credentials), GCE_METADATA_HOST=mock.host), mock

    def test_a_program_gives_the_token_if_it_is_allowed_to_and_in_time(self) -> None:
        folder, _ = self.external_account({"executable": {"command": "./issue", "timeout_millis": 3000}})
        printed = json.dumps({"version": 1, "success": True, "token_type": JWT, "id_token": "outside"})
        folder.write("issue", f"#!/bin/sh\ntouch ran; [ $GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE = pool ] && echo '{printed}'")
        self.assertIn("ALLOW_EXECUTABLES must be set to 1", folder.fail("init"))
        self.assertFalse((folder.path / "ran").exists())
        folder.env["GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES"] = "1"
        folder.run("init")
        folder.write("issue", "#!/bin/sh\nexit 3")
        self.assertIn("exited with status 3", folder.fail("init"))
        folder.write("issue", "#!/bin/sh\nexec sleep 600")
        self.assertIn("timed out", folder.fail("init"))

    def test_a_source_in_aws_is_refused(self) -> None:
        folder, mock = self.external_account({"environment_id": "aws1"})
        folder.env |= {"AWS_REGION": "far-1", "AWS_ACCESS_KEY_ID": "AMAZON", "AWS_SECRET_ACCESS_KEY": "hunter2"}
        self.assertIn("a credential_source in AWS", folder.fail("init"))
        self.assertEqual(mock.requests, [])

    def test_a_workforce_pool_names_its_project(self) -> None:
        folder, mock = self.external_account({"file": "subject"}, workforce_pool_user_project="paying")
        folder.write("subject", "outside")
        folder.run("init")
        self.assertEqual(json.loads(mock.requests[0].form["options"]), {"userProject": "paying"})

    def test_a_source_that_fails_is_an_error_that_names_the_cause(self) -> None:
        folder, _ = self.external_account({"file": "subject"})
        self.assertIn("cannot read subject", folder.fail("init"))
        folder.write("subject", "hunter2")
        refusal = folder.fail("init")
        self.assertIn("401 Unauthorized: invalid_grant: Not so.", refusal)
        self.assertNotIn("hunter2", refusal)
        self.assertIn("does not support", self.external_account({"certificate": {}})[0].fail("init"))

    def test_the_key_covers_the_state_and_its_journal(self):
        folder, front = Folder(google().backend(encryption_key="A" * 43 + "="), ITEMS), google().front
        folder.run("init")
        front.reset()
        folder.run(APPLY)
        uploads = [each for each in front.requests if each.method == "POST"]
        keyed = {(b".tflock" in each.body, "x-goog-encryption-key-sha256" in each.headers) for each in uploads}
        self.assertEqual(keyed, {(True, False), (False, True)})

    def test_a_missing_bucket_is_not_an_empty_state(self):
        self.assertIn("404 Not Found", Folder(google().backend(bucket="absent")).fail("init"))


class Azure(unittest.TestCase):
    def test_each_way_in(self):
        backend, url = azure().backend(access_key=None, use_cli=False), azure().front.url
        principal = {"ARM_TENANT_ID": "tenant", "ARM_CLIENT_ID": "client", "ARM_USE_AZUREAD": "true"}
        federated = principal | {"ARM_USE_OIDC": "true"}
        cluster = {"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client", "AZURE_FEDERATED_TOKEN_FILE": "token"}
        listing = {"resource_group_name": "group", "subscription_id": "mine", "use_azuread_auth": False}
        for arguments, env in [
            ({"sas_token": f"?{signature()}"}, {}),
            ({}, principal | {"ARM_CLIENT_SECRET": "proof"}),
            (listing, principal | {"ARM_CLIENT_SECRET_FILE_PATH": "token"}),
            ({"oidc_token": "proof"}, federated),
            ({"oidc_request_url": f"{url}/pipeline?a=b"}, federated | {"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "job"}),
            (
                {"ado_pipeline_service_connection_id": "1"},
                federated | {"SYSTEM_OIDCREQUESTURI": f"{url}/pipeline", "SYSTEM_ACCESSTOKEN": "job"},
            ),
            ({"use_aks_workload_identity": True, "use_azuread_auth": True}, cluster),
            ({"use_msi": True, "msi_endpoint": f"{url}/identity", "use_azuread_auth": True}, {}),
            ({"use_cli": True, "use_azuread_auth": True}, {}),
        ]:
            with self.subTest(arguments):
                folder = Folder(backend.given(**arguments), ITEMS, **env)
                folder.write("token", "proof\n")
                printed = json.dumps({"accessToken": f"for {STORAGE}"})
                folder.write("~/az", f"#!/bin/sh\n[ \"$3\" = --scope={STORAGE}/.default ] && echo '{printed}'")
                folder.run("init")
                folder.run(APPLY)
        refusal = Folder(backend, **principal, ARM_CLIENT_SECRET="hunter2").fail("init")
        self.assertIn("invalid_client: Not so.", refusal)
        self.assertNotIn("hunter2", refusal)
        self.assertIn("client certificates", Folder(backend, **principal, ARM_CLIENT_CERTIFICATE="a").fail("init"))
        self.assertIn("ContainerNotFound", Folder(azure().backend(container_name="absent")).fail("init"))

    def test_snapshots_are_taken_and_metadata_stays(self):
        backend = azure().backend(snapshot=True)
        folder, container = Folder(backend, ITEMS), backend.arguments["container_name"]
        folder.run("init")
        folder.run(APPLY)
        blob = f"/{container}/{backend.arguments['key']}"
        # A signature lists these in another order than ASCII's.
        owned = {"x-ms-meta-owner_a": "us", "x-ms-meta-owner1": "them"}
        azure().call("PUT", f"{blob}?comp=metadata", **owned)
        folder.run(f"{APPLY} -var n=2")
        metadata = [pair for pair in azure().call("HEAD", blob).headers if pair[0].startswith("x-ms-meta-")]
        self.assertEqual(dict(metadata), owned)
        listing = azure().call("GET", f"/{container}?restype=container&comp=list&include=snapshots")
        self.assertIn(b"<Snapshot>", listing.body)


class Http(unittest.TestCase):
    def test_certificates(self):
        backend = rest().backend()
        self.assertIn("unknown authority", Folder(backend, SSL_CERT_FILE="").fail("init"))
        Folder(backend.given(skip_cert_verification=True), SSL_CERT_FILE="").run("init")
        rest().front.reset()
        mutual = backend.given(
            client_ca_certificate_pem=certificates.AUTHORITY.read_text(),
            client_certificate_pem=certificates.CERTIFICATE.read_text(),
            client_private_key_pem=certificates.KEY.read_text(),
        )
        Folder(mutual, SSL_CERT_FILE="").run("init")
        self.assertEqual({each.has_certificate for each in rest().front.requests}, {True})
        self.assertIn("401 Unauthorized", Folder(backend.given(password="wrong")).fail("init"))


class Pg(unittest.TestCase):
    def test_connections(self):
        backend, authority = postgres().backend(), certificates.AUTHORITY
        login = f"port={postgres().port} dbname=postgres user=admin password='p@ss word'"
        for address, refusal in [
            (f"host=127.0.0.1 sslmode=verify-full sslrootcert={authority}", None),
            (f"host=localhost sslmode=verify-ca sslrootcert={authority} search_path='a, b'", None),
            (f"host=localhost sslmode=verify-full sslrootcert={authority}", "not valid for name"),
            ("host=127.0.0.1 sslmode=verify-ca", "UnknownIssuer"),
            ("host=127.0.0.1 sslmode=disable sslrootcert=absent", None),
            ("host=127.0.0.1 sslmode=disable password=hunter2", "password authentication failed"),
        ]:
            folder = Folder(backend.given(conn_str=f"{login} {address}"), SSL_CERT_FILE="")
            output = folder.fail("init") if refusal else folder.run("init")
            self.assertIn(refusal or "successfully initialized", output)
            self.assertNotIn("hunter2", output)
        folder = Folder(backend.given(conn_str=None), PGHOST="127.0.0.1", PGPORT=str(postgres().port), PGUSER="admin")
        folder.env["PGDATABASE"] = "postgres"
        folder.write("~/.pgpass", "*:*:*:admin:p@ss word\n")
        folder.run("init")

    def test_a_role_that_may_not_read_the_journals_is_stopped_by_one_that_it_can_see(self):
        backend = postgres().backend(schema_name="hidden")
        Folder(backend).run("init")
        postgres().sql(
            "CREATE TABLE IF NOT EXISTS hidden.firma_journals (name text PRIMARY KEY, data text);"
            "CREATE ROLE reader LOGIN PASSWORD 'x'; GRANT USAGE ON SCHEMA hidden TO reader;"
            "GRANT SELECT ON hidden.states TO reader"
        )
        folder = Folder(backend.given(conn_str=f"postgres://reader:x@127.0.0.1:{postgres().port}/postgres"))
        self.assertNotIn("journal", folder.run("init"))
        postgres().sql("INSERT INTO hidden.firma_journals VALUES ('default/journal', 'secret')")
        self.assertIn("Cannot tell whether the state has a journal", folder.run("plan -lock=false"))
        postgres().sql("GRANT SELECT (name) ON hidden.firma_journals TO reader")
        self.assertIn("it exists, but", folder.fail("plan -lock=false"))

    def test_a_role_that_may_only_use_terraforms_table_is_enough(self):
        Folder(postgres().backend(schema_name="narrow")).run("init")
        postgres().sql(
            "CREATE ROLE worker LOGIN PASSWORD 'x'; GRANT USAGE ON SCHEMA narrow TO worker;"
            "GRANT ALL ON narrow.states, public.global_states_id_seq TO worker"
        )
        url = f"postgres://worker:x@127.0.0.1:{postgres().port}/postgres"
        folder = Folder(postgres().backend(schema_name="narrow", conn_str=url), ITEMS)
        folder.run("init")
        self.assertIn("Warning: The journal is in", folder.run(APPLY))

    def test_a_run_that_has_lost_its_connection_sends_no_writes(self):
        folder = Folder(postgres().backend(), ITEMS)
        folder.run("init")
        with folder.start("apply") as run:
            run.wait_for(QUESTION)
            self.assertIn("OperationTypeApply", folder.fail("plan"))
            postgres().sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE locktype = 'advisory'")
            self.assertNotIn("Creation complete", run.finish("yes\n", status=1))
