use firma_config::address::{
    ConfigResource, InstanceKey, ProviderConfig, ProviderSource, ResourceInstance, Target,
};
use firma_config::{Endpoints, Snapshot};

fn instance(text: &str) -> ResourceInstance {
    text.parse().unwrap()
}

#[test]
fn instances_read_back_and_sort_as_state_list_shows_them() {
    let sorted = [
        "data.z.z",
        "a.a",
        "a.a[2]",
        "a.a[10]",
        r#"a.a["1"]"#,
        "a.größe",
        "module.a.a.a",
        "module.a[0].data.a.a",
        r#"module.b["x.y]"].a.a"#,
        "module.a.module.a.a.a",
    ];
    let mut instances: Vec<_> = sorted.iter().rev().map(|text| instance(text)).collect();
    instances.sort();
    assert_eq!(
        instances
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        sorted
    );
}

#[test]
fn any_key_survives_being_written() {
    for key in [
        "",
        "a\"b\\c",
        "\n\t\r\u{1}\u{a0}",
        "${a}",
        "$${a}",
        "%{a}",
        "$$",
        "日本語",
    ] {
        let address = ResourceInstance {
            key: Some(InstanceKey::from(key)),
            ..instance("a.b")
        };
        assert_eq!(instance(&address.to_string()), address);
        let json = serde_json::to_string(&address).unwrap();
        assert_eq!(
            serde_json::from_str::<ResourceInstance>(&json).unwrap(),
            address
        );
    }
    assert_eq!(
        InstanceKey::from("${a}\u{1}").to_string(),
        r#"["$${a}\u0001"]"#
    );
}

#[test]
fn malformed_addresses_say_why() {
    let texts = [
        "",
        "a",
        "module",
        "a.b.c",
        "a.b[x]",
        "a.b[-1]",
        "a.b[\"x",
        "a..b",
        "a.b[\"\\é\"]",
    ];
    let errors = texts.map(|text| text.parse::<Target>().unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn targets_select_what_lies_under_them() {
    let cases = [
        ("a.b", "a.b[1]", true),
        ("resource.a.b", "a.b", true),
        ("a.b", "data.a.b", false),
        ("a.b", "module.m.a.b", false),
        ("a.b[0]", "a.b[1]", false),
        ("module.m", "module.m[1].module.n.a.b", true),
        ("module.m", "module.mm.a.b", false),
        ("module.m[0]", "module.m[1].a.b", false),
        ("module.m.module.n", "module.m[0].module.n.a.b", false),
        ("module.m.a.b", "module.m[0].a.b", false),
    ];
    for (target, address, selected) in cases {
        let target: Target = target.parse().unwrap();
        assert_eq!(
            target.contains(&instance(address)),
            selected,
            "{target} and {address}"
        );
    }
    let block: ConfigResource = "module.m.a.b".parse().unwrap();
    let touches = |target: &str| target.parse::<Target>().unwrap().touches(&block);
    assert!(touches("module.m[3]") && touches("module.m[3].a.b[1]"));
    assert!(!touches("a.b") && !touches("module.m.module.n"));
}

#[test]
fn every_spelling_of_a_provider_has_one_canonical_form() {
    let spellings = [
        "provider.aws.west",
        r#"provider["registry.terraform.io/-/aws"].west"#,
        r#"provider["registry.opentofu.org/hashicorp/aws"].west"#,
        r#"provider["HashiCorp/AWS"].west"#,
    ];
    for text in spellings {
        let canonical = text
            .parse::<ProviderConfig>()
            .unwrap()
            .canonical()
            .to_string();
        assert_eq!(
            canonical,
            r#"provider["registry.terraform.io/hashicorp/aws"].west"#
        );
    }
    for text in [
        "", "a/b/c/d", "../a/b", "a/../b", "a/b_c", "a:x/b/c", "a//b",
    ] {
        assert!(text.parse::<ProviderSource>().is_err(), "{text}");
    }
}

#[test]
fn any_name_of_a_block_reads_back() {
    assert_eq!(&*instance("a.\u{2118}").resource.name, "\u{2118}");
}

#[test]
fn a_key_means_the_same_however_its_accents_are_encoded() {
    let composed = Some(InstanceKey::from("\u{e9}"));
    assert_eq!(instance("a.b[\"e\u{301}\"]").key, composed);

    let main = "moved {\n from = a.b\n to = a.b[\"e\u{301}\"]\n}";
    let config = Snapshot::from_iter([("main.tf", main)]).load().unwrap();
    let endpoints = &config.module.moved[0].endpoints;
    assert!(matches!(endpoints, Endpoints::Instance(_, to) if to.key == composed));
}

#[test]
fn a_key_has_the_escapes_of_the_language() {
    let read = |text: &str| text.parse::<ResourceInstance>().map(|it| it.to_string());
    assert_eq!(
        read(r#"a.b["\u0041\U000000ad"]"#).unwrap(),
        r#"a.b["A\u00ad"]"#
    );
    assert!(read(r#"a.b["\u+041"]"#).is_err());
}
