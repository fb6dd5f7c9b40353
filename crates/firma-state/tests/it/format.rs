use std::sync::Arc;

use firma_state::{InstanceState, State};

use crate::sample::address;

/// Every field that a state can have, in Terraform's layout.
const FULL: &str = include_str!("full-state.json");

fn parse(text: &str) -> State {
    State::parse(text.as_bytes()).unwrap().unwrap()
}

#[test]
fn every_field_is_kept() {
    assert_eq!(parse(FULL).to_text(), FULL);
}

#[test]
fn a_file_as_an_editor_saves_it_is_the_same_state() {
    let saved = format!("\u{feff}{}", FULL.replace('\n', "\r\n").replace("  ", "\t"));
    assert_eq!(parse(&saved), parse(FULL));
    assert_eq!(parse(&FULL.replace("\\u003c", "<")), parse(FULL));
}

#[test]
fn an_empty_file_is_no_state() {
    for text in ["", "\n", "\u{feff}"] {
        assert_eq!(State::parse(text.as_bytes()), Ok(None));
    }
}

#[test]
fn serde_loses_nothing() {
    let state = parse(FULL);
    assert_eq!(
        serde_json::from_value::<State>(serde_json::to_value(&state).unwrap()).unwrap(),
        state
    );
    for (_, _, instance) in state.instances() {
        let stored = serde_json::to_value(instance).unwrap();
        assert_eq!(
            serde_json::from_value::<InstanceState>(stored).unwrap(),
            *instance
        );
    }
}

#[test]
fn instances_share_their_dependencies() {
    let state = parse(FULL);
    let [a, b] =
        ["aws_vpc.a[2]", "aws_vpc.a[10]"].map(|text| state.current(&address(text)).unwrap());
    assert!(!a.dependencies.is_empty() && Arc::ptr_eq(&a.dependencies, &b.dependencies));
}

#[test]
fn states_of_terraform_0_12_and_0_13_are_read() {
    let state = parse(
        r#"{"version": 4, "terraform_version": "0.12.31", "resources": [
          {"mode": "managed", "type": "aws_vpc", "name": "a", "each": "list",
           "provider": "module.m.provider.aws.east", "instances": [
             {"index_key": 0, "attributes": {}, "depends_on": ["module.x"],
              "dependencies": ["module.m[0].aws_vpc.b"]}]},
          {"mode": "managed", "type": "aws_vpc", "name": "b", "instances": [],
           "provider": "provider[\"registry.terraform.io/-/aws\"]"}]}"#,
    );
    let providers = state
        .resources
        .values()
        .map(|resource| resource.provider.canonical().to_string());
    assert_eq!(
        providers.collect::<Vec<_>>(),
        [
            r#"module.m.provider["registry.terraform.io/hashicorp/aws"].east"#,
            r#"provider["registry.terraform.io/hashicorp/aws"]"#
        ]
    );
    let object = state.current(&address("aws_vpc.a[0]")).unwrap();
    assert_eq!(object.dependencies[0].to_string(), "module.m.aws_vpc.b");
}

#[test]
fn what_cannot_be_read_is_explained() {
    let edit = |from: &str, to: &str| FULL.replacen(from, to, 1).into_bytes();
    let cases: [(&str, Vec<u8>); 16] = [
        ("cut short", FULL[..500].into()),
        (
            "merge conflict",
            edit("  \"serial\"", "<<<<<<< HEAD\n  \"serial\""),
        ),
        ("UTF-16", b"\xff\xfe{\0".into()),
        ("not an object", b"7".into()),
        ("no version", b"{}".into()),
        ("older", br#"{"version": 3, "modules": []}"#.into()),
        ("newer", br#"{"version": 5}"#.into()),
        (
            "encrypted",
            br#"{"serial": 1, "encrypted_data": "AA==", "encryption_version": "v0"}"#.into(),
        ),
        ("duplicate", edit("\"index_key\": 10", "\"index_key\": 2")),
        ("status", edit("\"tainted\"", "\"odd\"")),
        ("deposed key", edit("00c0ffee", "1")),
        ("private", edit("eyJhIjoxfQ==", "?")),
        ("provider", edit("provider[", "provider(")),
        ("no provider", edit("\"provider\"", "\"other\"")),
        ("dependency", edit("\"data.aws_ami.z\"", "\"z\"")),
        ("output", edit("\"string\"", "\"number\"")),
    ];
    let lines = cases.map(|(name, bytes)| format!("{name}: {}", State::parse(&bytes).unwrap_err()));
    insta::assert_snapshot!(lines.join("\n"));
}
