//! A folder with a root module, and a key provider that counts how often it is asked.

use std::fs;

use firma_config::{Disk, LoadOptions};
use firma_encryption::Encryption;
use firma_environment::Environment;
use firma_syntax::Diagnostics;
use tempfile::TempDir;

/// Its key is its first argument, in Base64.
const KEY_PROGRAM: &str = r#"
echo '{"magic": "OpenTofu-External-Key-Provider", "version": 1}'
cat >> asked; echo >> asked
echo "{\"keys\": {\"encryption_key\": \"$1\", \"decryption_key\": \"$1\"}, \"meta\": {\"external_data\": {\"n\": $$}}}"
"#;

pub(crate) struct Site(TempDir);

/// The method `method.aes_gcm.NAME`, whose key is made of the one `letter`.
pub(crate) fn method(name: &str, letter: char) -> String {
    let key = letter.to_string().repeat(32);
    format!(
        r#"key_provider "external" "{name}" {{ command = ["/bin/sh", "key.sh", "{key}"] }}
method "aes_gcm" "{name}" {{ keys = key_provider.external.{name} }}
"#
    )
}

impl Site {
    pub(crate) fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("key.sh", KEY_PROGRAM);
        site
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// With `setting` in `TF_ENCRYPTION`.
    pub(crate) fn load(&self, setting: &str) -> Result<Encryption, Diagnostics> {
        let variables = [("TF_ENCRYPTION", setting), ("PATH", "/usr/bin:/bin")];
        let options = LoadOptions {
            environment: Environment::new(self.0.path(), variables),
            ..LoadOptions::default()
        };
        Encryption::load(&Disk::new(self.0.path()), &options)
    }

    /// Encrypts the state with the key of this `letter`, and has these lines in its `state` block.
    pub(crate) fn keyed(&self, letter: char, lines: &str) -> Encryption {
        let methods =
            method("new", letter) + &method("old", 'O') + "method \"unencrypted\" \"no\" {}";
        let state = format!("state {{\nmethod = method.aes_gcm.new\n{lines}\n}}");
        self.load(&format!("{methods}\n{state}")).unwrap()
    }

    /// The inputs that the key program has had.
    pub(crate) fn questions(&self) -> Vec<String> {
        let text = fs::read_to_string(self.0.path().join("asked")).unwrap_or_default();
        text.lines().map(String::from).collect()
    }
}
