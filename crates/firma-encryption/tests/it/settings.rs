//! The block, its overrides and `TF_ENCRYPTION`.

use serde_json::Value;

use crate::site::{Site, method};

const USE: &str = "method \"aes_gcm\" \"m\" { keys = key_provider.pbkdf2.k }
state { method = method.aes_gcm.m }";

fn block(body: &str) -> String {
    format!("terraform {{\nencryption {{\n{body}\n}}\n}}\n")
}

#[test]
fn mistakes_name_their_line_and_never_show_it() {
    let derived = |lines: &str| format!("key_provider \"pbkdf2\" \"k\" {{\n{lines}\n}}\n{USE}");
    let good = "passphrase = \"hunter2 hunter2 hunter2\"";
    let of_type = |name: &str, lines: &str| derived(lines).replace("pbkdf2", name);
    let mut told = String::new();
    for body in [
        derived("passphrase = \"hunter2\""),
        derived(""),
        derived(&format!("{good}\niterations = 1000")),
        derived(&format!("{good}\nkey_length = -1")),
        derived(&format!("{good}\nhash_function = \"md5\"")),
        derived(&good.replace("passphrase", "pasphrase")),
        derived("passphrase = [\"hunter2\"]"),
        derived("passphrase = var.unset"),
        derived("passphrase = terraform_data.a.id"),
        derived("passphrase = key_provider.pbkdf2.k"),
        derived("chain = key_provider.pbkdf2.k"),
        derived("chain = key_provider.pbkdf2.j"),
        derived("chain = \"hunter2\""),
        derived(&format!("{good}\nencrypted_metadata_alias = var.unset")),
        derived(good) + "\nkey_provider \"pbkdf2\" \"k\" { passphrase = \"hunter2\" }",
        derived(good) + "\nstate {}",
        of_type("static", ""),
        of_type("external", "command = []"),
        of_type("aws_kms", "kms_key_id = \"k\"\nkey_spec = \"AES_512\""),
        of_type("aws_kms", "kms_key_id = \"k\"\nkey_spec = \"AES_256\""),
        of_type("gcp_kms", "kms_encryption_key = \"k\"\naccess_token = \"hunter2\""),
        of_type("azure_vault", "vault_uri = \"http://a.test\"\nvault_key_name = \"k\""),
        of_type("openbao", "key_name = \"k\"\nkey_length = 24"),
        "method \"aes_gcm\" \"m\" {}\nstate { method = method.aes_gcm.m }".into(),
        "method \"rot13\" \"m\" {}\nstate { method = method.rot13.m }".into(),
        "method \"aes gcm\" \"m\" {}".into(),
        "state { enforced = true }".into(),
        "state { method = \"hunter2\" }".into(),
        "plan { method = method.aes_gcm.m }".into(),
        "method \"unencrypted\" \"m\" {}\nstate {\nmethod = method.unencrypted.m\nenforced = true\n}".into(),
    ] {
        let site = Site::new();
        let rest = "variable \"unset\" {}\nresource \"terraform_data\" \"a\" {}";
        site.write("main.tf", &(block(&body) + rest));
        let errors = site.load("").err().unwrap();
        assert!(errors.iter().all(|it| it.span.is_none()));
        told += &format!("{errors}\n");
    }
    for setting in [
        "key_provider \"pbkdf2\" \"k\" { passphrase = \"hunter2 }",
        "{\"hunter2",
        "sate {}",
    ] {
        let errors = Site::new().load(setting).err().unwrap();
        assert!(errors.iter().all(|it| it.span.is_none()));
        told += &format!("{errors}\n");
    }
    assert!(!told.contains("hunter2"), "{told}");
    insta::assert_snapshot!(told);
}

#[test]
fn later_layers_change_single_arguments_but_neither_the_alias_nor_enforced() {
    let site = Site::new();
    let base = r#"key_provider "external" "k" { encrypted_metadata_alias = "first" }
        method "aes_gcm" "m" { keys = key_provider.external.k }
        state { enforced = true }"#;
    site.write("main.tf", &block(base));
    site.write(
        "a_override.tf",
        &block("state { method = method.aes_gcm.m }"),
    );
    let setting = r#"{"key_provider": {"external": {"k": {
        "command": ["/bin/sh", "key.sh", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"],
        "encrypted_metadata_alias": "second"}}}}"#;
    let encryption = site.load(&format!("\u{feff}\r\n {setting}")).unwrap();
    let file: Value = serde_json::from_slice(&encryption.state.encrypt(vec![1]).unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(file["meta"].as_object().unwrap().keys()),
        ["first"]
    );
    assert!(!encryption.plan.encrypts());

    let lifting = "method \"unencrypted\" \"no\" {}
        state {\nenforced = false\nmethod = method.unencrypted.no\n}";
    assert_eq!(
        site.load(lifting).err().unwrap()[0].summary,
        "Unencrypted method is forbidden"
    );
}

#[test]
fn a_block_is_found_however_json_spells_it_and_other_files_are_not_judged() {
    let site = Site::new();
    site.write(
        "broken.tf",
        "resource \"a\" \"b\" { server_side_encryption = ",
    );
    site.write("mention.tf", "resource \"a\" \"b\" {\nencryption {}\n}");
    assert!(!site.load(" \n").unwrap().state.encrypts());

    let site = Site::new();
    site.write(
        "main.tf.json",
        r#"{"terraform": {"\u0065ncryption": {"state": {"enforced": true}}}}"#,
    );
    assert!(site.load("").is_err());
}

#[test]
fn a_fallback_with_a_mistake_matters_only_to_a_file_that_needs_it() {
    let site = Site::new();
    site.write("main.tf", "variable \"old\" {}");
    let old = "key_provider \"pbkdf2\" \"k\" { passphrase = var.old }
        method \"aes_gcm\" \"old\" { keys = key_provider.pbkdf2.k }
        state {\nmethod = method.aes_gcm.new\nfallback { method = method.aes_gcm.old }\n}";
    let cipher = site.load(&(method("new", 'A') + old)).unwrap().state;
    let file = |letter| site.keyed(letter, "").state.encrypt(vec![1]).unwrap();
    assert_eq!(cipher.decrypt(file('A')).unwrap().bytes, [1]);
    let error = cipher.decrypt(file('B')).err().unwrap();
    assert!(error.to_string().contains("\"old\" is not set"), "{error}");
}

#[test]
fn data_sources_have_the_names_that_opentofu_gives_them() {
    let site = Site::new();
    let named = ["a", "b[0]", "m.c", "m[1].module.n.d"]
        .map(|it| format!("remote_state_data_source \"{it}\" {{ method = method.aes_gcm.m }}\n"));
    let setting = method("m", 'A') + "remote_state_data_sources {\n" + &named.concat() + "}";
    let encryption = site.load(&setting).unwrap();
    for (address, has_key) in [
        ("data.terraform_remote_state.a", true),
        ("data.terraform_remote_state.b[0]", true),
        ("data.terraform_remote_state.b[1]", false),
        ("module.m.data.terraform_remote_state.a", false),
        ("module.m.data.terraform_remote_state.c", true),
        ("module.m[1].module.n.data.terraform_remote_state.d", true),
    ] {
        let cipher = encryption.of_data_source(&address.parse().unwrap());
        assert_eq!(cipher.encrypts(), has_key, "{address}");
    }
}
