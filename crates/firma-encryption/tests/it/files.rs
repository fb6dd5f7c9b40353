//! What a cipher writes, and what it accepts.

use firma_encryption::{Cipher, Form};
use firma_state::{Codec, State};
use serde_json::{Value, json};

use crate::site::{Site, method};

fn state() -> State {
    State {
        lineage: "line".into(),
        serial: 7,
        ..State::default()
    }
}

fn stored(cipher: &Cipher) -> Value {
    let bytes = cipher.encrypt_state(&state(), &state().revision()).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

async fn refusal(cipher: &Cipher, file: &str) -> String {
    cipher
        .decode(file.as_bytes())
        .await
        .err()
        .unwrap()
        .to_string()
}

#[tokio::test]
async fn whatever_cannot_be_read_is_explained() {
    let site = Site::new();
    let cipher = site.keyed('A', "").state;
    let file = stored(&cipher);
    let with = |name: &str, value: Value| {
        let mut changed = file.clone();
        changed[name] = value;
        changed.to_string()
    };
    let derived = r#"key_provider "pbkdf2" "k" { passphrase = "sixteen bytes or more" }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }"#;
    let derived = site.load(derived).unwrap().state;
    let with_fallback = site
        .keyed('B', "fallback { method = method.aes_gcm.old }")
        .state;
    let whole = file.to_string();
    let mut told = String::new();
    for (case, cipher, file) in [
        ("no configuration", &Cipher::default(), whole.clone()),
        ("wrong keys", &with_fallback, whole.clone()),
        ("another provider", &derived, whole.clone()),
        ("in clear", &cipher, state().to_text()),
        ("cut short", &cipher, whole[..whole.len() / 2].into()),
        ("other serial", &cipher, with("serial", json!(8))),
        ("other lineage", &cipher, with("lineage", json!("x"))),
        (
            "later format",
            &cipher,
            with("encryption_version", json!("v1")),
        ),
        ("no Base64", &cipher, with("encrypted_data", json!("?"))),
        ("too short", &cipher, with("encrypted_data", json!("AAAA"))),
        ("no object", &cipher, with("meta", json!([1]))),
        // {"key_length":99999999999,"iterations":1,"hash_function":"sha256","salt":"AA=="}
        (
            "huge key",
            &derived,
            with(
                "meta",
                json!({"key_provider.pbkdf2.k":
            "eyJrZXlfbGVuZ3RoIjo5OTk5OTk5OTk5OSwiaXRlcmF0aW9ucyI6MSwiaGFzaF9mdW5jdGlvbiI6InNoYTI1NiIsInNhbHQiOiJBQT09In0="}),
            ),
        ),
    ] {
        told += &format!("{case}: {}\n", refusal(cipher, &file).await);
    }
    insta::assert_snapshot!(told);
}

#[tokio::test]
async fn a_file_that_an_editor_has_saved_still_opens() {
    let site = Site::new();
    let cipher = site.keyed('A', "").state;
    let text = format!("\u{feff}{:#}\n", stored(&cipher)).replace('\n', "\r\n");
    assert_eq!(Form::of(text.as_bytes()), Form::EncryptedState);
    assert_eq!(
        cipher.decode(text.as_bytes()).await.unwrap().state,
        Some(state())
    );
}

#[tokio::test]
async fn a_passphrase_keeps_its_salt_until_the_terms_change() {
    let site = Site::new();
    let cipher = |iterations: u32| {
        let setting = format!(
            r#"key_provider "pbkdf2" "k" {{
                passphrase    = "sixteen bytes or more"
                hash_function = "sha256"
                iterations    = {iterations}
            }}
            method "aes_gcm" "m" {{ keys = key_provider.pbkdf2.k }}
            state {{ method = method.aes_gcm.m }}"#
        );
        site.load(&setting).unwrap().state
    };
    let first = stored(&cipher(200_000));
    for (iterations, is_kept) in [(200_000, true), (200_001, false)] {
        let next = cipher(iterations);
        next.decode(first.to_string().as_bytes()).await.unwrap();
        let second = stored(&next);
        assert_eq!(second["meta"] == first["meta"], is_kept);
        assert_ne!(second["encrypted_data"], first["encrypted_data"]);
    }
}

#[tokio::test]
async fn reading_asks_for_no_new_key_and_writing_never_keeps_a_providers_old_one() {
    let site = Site::new();
    let first = stored(&site.keyed('A', "").state);
    let next = site.keyed('A', "").state;
    next.decode(first.to_string().as_bytes()).await.unwrap();
    assert_eq!(site.questions().len(), 2);
    assert!(site.questions()[1].starts_with(r#"{"external_data":{"n":"#));
    assert_ne!(stored(&next)["meta"], first["meta"]);
    stored(&next);
    assert_eq!(site.questions().len(), 3);
}

#[test]
fn a_program_that_misbehaves_is_named_without_its_arguments() {
    let site = Site::new();
    let header = r#"echo '{"magic": "OpenTofu-External-Key-Provider", "version": 1}'"#;
    let mut told = String::new();
    for script in [
        "echo first >&2; echo 'no token.' >&2; exit 3",
        "echo hunter2",
        &format!("{header}; echo hunter2"),
        &format!("{header}; echo '{{}}'"),
        &format!(r#"{header}; echo '{{"keys": {{"encryption_key": "hunter2!"}}}}'"#),
        &format!(r#"{header}; echo '{{"keys": {{"encryption_key": "AAAA"}}}}'"#),
    ] {
        site.write("key.sh", script);
        let setting = method("m", 'A') + "plan { method = method.aes_gcm.m }";
        let error = site
            .load(&setting)
            .unwrap()
            .plan
            .encrypt(vec![1])
            .unwrap_err();
        told += &format!("{error}\n");
    }
    assert!(!told.contains("hunter2") && !told.contains("AAAA"));
    insta::assert_snapshot!(told);
}
