use firma_config::{Constraints, Version};

#[test]
fn constraints_select_versions() {
    let cases = [
        ("", "0.0.1", true),
        ("1.2", "1.2.0", true),
        ("1.2", "1.2.1", false),
        ("= 1.2.3", "1.2.3+build", true),
        ("!= 1.2.3", "1.2.3", false),
        ("> 1.9", "1.10.0", true),
        (">= 1.0, < 2.0", "2.0.0", false),
        ("<= 2", "2.0.0", true),
        ("~> 1", "1.9.0", true),
        ("~> 1", "2.0.0", false),
        ("~> 1.2", "1.9.0", true),
        ("~> 1.2", "1.1.9", false),
        ("~> 1.2.3", "1.2.9", true),
        ("~> 1.2.3", "1.3.0", false),
        ("", "2.0.0-beta1", false),
        (">= 2.0.0-beta1", "2.0.0-beta2", false),
        ("2.0.0-beta1, >= 1.0", "2.0.0-beta1", true),
    ];
    for (constraints, version, allowed) in cases {
        let allows = constraints
            .parse::<Constraints>()
            .unwrap()
            .allows(&version.parse().unwrap());
        assert_eq!(allows, allowed, "{constraints} and {version}");
    }
}

#[test]
fn constraints_are_written_in_the_lock_files_form() {
    let constraints: Constraints = "<4,~> 3, >=3,= 3.2.4, >= 3.0.0".parse().unwrap();
    assert_eq!(constraints.to_string(), ">= 3.0.0, ~> 3.0, 3.2.4, < 4.0.0");
}

#[test]
fn malformed_constraints_are_refused() {
    for text in [
        "v1.0",
        ">= 1 < 2",
        "1.*",
        "=> 1",
        "1.2.3.4",
        "1,",
        "1.0-",
        "99999999999999999999",
    ] {
        assert!(text.parse::<Constraints>().is_err(), "{text}");
    }
}

#[test]
fn prereleases_come_before_their_release() {
    let texts = [
        "1.0.0-2",
        "1.0.0-10",
        "1.0.0-rc",
        "1.0.0-rc.1",
        "1.0.0",
        "1.9.0",
        "1.10.0",
    ];
    let versions = texts.map(|text| text.parse::<Version>().unwrap());
    assert!(versions.is_sorted_by(|a, b| a < b));
}
