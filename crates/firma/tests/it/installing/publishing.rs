//! Puts providers and modules on the tests' internet.

use std::io::{Cursor, Write};
use std::process::Command;

use pgp::composed::{
    ArmorOptions, DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedPublicKey,
    SignedSecretKey,
};
use pgp::crypto::hash::HashAlgorithm;
use pgp::ser::Serialize;
use pgp::types::Password;
use rand::SeedableRng;
use rand::rngs::StdRng;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use super::internet::{Internet, Reply, succeed};

pub(super) fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .unix_permissions(0o755);
    for (name, contents) in entries {
        zip.start_file(name, options).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The platform of this machine, and one that it is not.
pub(super) fn platforms() -> [String; 2] {
    let own = std::env::consts::ARCH
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64");
    [format!("linux_{own}"), "plan9_386".into()]
}

/// The same seed gives the same key.
fn key(seed: u64) -> SignedSecretKey {
    let mut parameters = SecretKeyParamsBuilder::default();
    parameters
        .key_type(KeyType::Ed25519Legacy)
        .can_certify(true)
        .can_sign(true)
        .created_at(pgp::types::Timestamp::from_secs(1_700_000_000))
        .primary_user_id("Publisher".into());
    let parameters = parameters.build().unwrap();
    parameters.generate(StdRng::seed_from_u64(seed)).unwrap()
}

pub(super) fn sign(seed: u64, text: &[u8]) -> Vec<u8> {
    let (random, key) = (StdRng::seed_from_u64(0), key(seed).primary_key);
    let (password, hash) = (Password::empty(), HashAlgorithm::Sha256);
    let signature = DetachedSignature::sign_binary_data(random, &key, &password, hash, text);
    signature.unwrap().to_bytes().unwrap()
}

impl Internet {
    pub(super) fn edit_json(&self, url: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_slice(&self.reply(url).body).unwrap();
        edit(&mut value);
        self.serve(url, Reply::json(&value));
    }

    pub(super) fn offer_services(&self, host: &str, services: &Value) {
        let url = format!("{host}/.well-known/terraform.json");
        self.serve(&url, Reply::json(services));
    }

    /// Publishes `HOST/NAMESPACE/NAME`, signed by key 1, with its files at
    /// `cdn.test/HOST/NAME/VERSION/{PLATFORM.zip,sums,sums.sig}`.
    pub(super) fn publish_provider(&self, source: &str, versions: &[&str], program: &[u8]) {
        let (host, path) = source.split_once('/').unwrap();
        let name = path.rsplit('/').next().unwrap();
        self.offer_services(host, &json!({"providers.v1": "/p/", "modules.v1": "/m"}));
        let listed = versions
            .iter()
            .map(|it| json!({"version": it, "protocols": ["5.0"]}));
        let listing = json!({"versions": listed.collect::<Vec<_>>()});
        self.serve(&format!("{host}/p/{path}/versions"), Reply::json(&listing));
        let public = SignedPublicKey::from(key(1));
        let public = public.to_armored_string(ArmorOptions::default()).unwrap();
        for version in versions {
            let (files, mut sums) = (format!("cdn.test/{host}/{name}/{version}"), String::new());
            for (platform, program) in platforms().iter().zip([program, b"other"]) {
                let archive = zip(&[(&format!("terraform-provider-{name}_v{version}"), program)]);
                let filename = format!("terraform-provider-{name}_{version}_{platform}.zip");
                let shasum = format!("{:x}", Sha256::digest(&archive));
                sums += &format!("{shasum}  {filename}\n");
                self.serve(&format!("{files}/{platform}.zip"), Reply::bytes(archive));
                let (os, arch) = platform.split_once('_').unwrap();
                let download = json!({
                    "protocols": ["5.0"], "os": os, "arch": arch,
                    "filename": filename, "shasum": shasum,
                    "download_url": format!("https://{files}/{platform}.zip?signature=s3cret"),
                    "shasums_url": format!("https://{files}/sums"),
                    "shasums_signature_url": format!("https://{files}/sums.sig"),
                    "signing_keys": {"gpg_public_keys": [{"ascii_armor": public}]},
                });
                let url = format!("{host}/p/{path}/{version}/download/{os}/{arch}");
                self.serve(&url, Reply::json(&download));
            }
            self.serve(
                &format!("{files}/sums.sig"),
                Reply::bytes(sign(1, sums.as_bytes())),
            );
            self.serve(&format!("{files}/sums"), Reply::bytes(sums));
        }
    }

    /// Publishes `HOST/NAMESPACE/NAME/SYSTEM`, with the location of each version.
    pub(super) fn publish_module(&self, source: &str, versions: &[(&str, &str)]) {
        let (host, path) = source.split_once('/').unwrap();
        self.offer_services(host, &json!({"providers.v1": "/p/", "modules.v1": "/m"}));
        let listed: Vec<_> = versions.iter().map(|it| json!({"version": it.0})).collect();
        let listing = json!({"modules": [{"versions": listed}]});
        self.serve(&format!("{host}/m/{path}/versions"), Reply::json(&listing));
        for (version, location) in versions {
            let reply = Reply::status(204).header("X-Terraform-Get", location);
            self.serve(&format!("{host}/m/{path}/{version}/download"), reply);
        }
    }

    /// Makes `github.com/acme/net`, whose `sub/main.tf` outputs `v1` at that tag, `fix` on the
    /// branch `fix/x`, and `head`. Gives the id of the first commit.
    pub(super) fn publish_repository(&self) -> String {
        let home = self.home("").display().to_string();
        let config = format!(
            "[user]\nname = t\nemail = t@example.com\n[url \"file://{home}git/\"]\n\
             insteadOf = https://github.com/acme/\ninsteadOf = ssh://git@reg.test/\n"
        );
        self.write_home(".gitconfig", &config);
        let git = |line: &str| {
            let mut git = Command::new("git");
            git.env_clear().env("HOME", &home).args(line.split(' '));
            succeed(
                git.env("PATH", std::env::var_os("PATH").unwrap())
                    .current_dir(self.home("git/net.git")),
            )
        };
        self.write_home("git/net.git/README", "");
        std::os::unix::fs::symlink(self.home("git"), self.home("git/net.git/away")).unwrap();
        for (value, mark) in [
            ("v1", "tag v1"),
            ("fix", "branch fix/x"),
            ("head", "status"),
        ] {
            self.write_home("git/net.git/sub/main.tf", &module(value));
            for line in ["init", "add .", "commit -m change", mark] {
                git(line);
            }
        }
        git("rev-parse v1").trim().to_owned()
    }
}

/// A module whose output `v` is `value` and its own folder.
pub(super) fn module(value: &str) -> String {
    format!("output \"v\" {{ value = \"{value} ${{path.module}}\" }}\n")
}
