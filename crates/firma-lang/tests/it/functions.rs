//! What the recorded cases in `expressions/functions` cannot show: the table of signatures, the
//! limits, ephemeral values, and results that depend on the environment.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use firma_environment::Environment;
use firma_lang::functions::{CallError, Parameter};
use firma_lang::{FunctionSettings, Functions};
use firma_value::{Marks, Type, Value};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

/// The functions that need more than their arguments' values.
const EVALUATOR_FUNCTIONS: [&str; 5] = ["can", "convert", "templatefile", "templatestring", "try"];

fn call_in(
    settings: FunctionSettings,
    name: &str,
    arguments: &[Value],
) -> Result<Value, CallError> {
    let functions = Functions::new(settings);
    functions.call(functions.get(name).unwrap(), arguments.to_vec())
}

fn call(name: &str, arguments: &[Value]) -> Result<Value, CallError> {
    call_in(FunctionSettings::default(), name, arguments)
}

fn complaint(name: &str, arguments: &[Value]) -> String {
    match call(name, arguments).unwrap_err() {
        CallError::Argument {
            parameter, message, ..
        } => format!("{name}, {parameter}: {message}"),
        CallError::Failed { message } => format!("{name}: {message}"),
        other => panic!("{name}: {other:?}"),
    }
}

fn numbers(count: usize) -> Value {
    Value::list(Type::Number, (0..count).map(Value::from))
}

fn signatures_of(peer: &str) -> serde_json::Map<String, serde_json::Value> {
    let lab = std::env::var_os("FIRMA_LAB").expect("FIRMA_LAB must name the lab: run ./test");
    let mut peer = Command::new(Path::new(&lab).join("bin").join(peer));
    let listing = peer
        .args(["metadata", "functions", "-json"])
        .env("CHECKPOINT_DISABLE", "1");
    let listing: serde_json::Value =
        serde_json::from_slice(&listing.output().unwrap().stdout).unwrap();
    listing["function_signatures"].as_object().unwrap().clone()
}

#[test]
fn signatures_are_those_that_terraform_lists_or_else_opentofu() {
    let mut listed = signatures_of("tofu");
    listed.extend(signatures_of("terraform"));
    // It takes null since Terraform 1.16.
    listed["contains"]["parameters"][1]["is_nullable"] = true.into();

    let functions = Functions::default();
    let ours: BTreeSet<&str> = functions.names().chain(EVALUATOR_FUNCTIONS).collect();
    assert_eq!(
        ours,
        listed
            .keys()
            .map(|name| name.trim_start_matches("core::"))
            .collect()
    );

    let describe = |p: &Parameter| json!([p.name(), p.ty(), p.is_nullable()]);
    let expect = |p: &serde_json::Value| json!([p["name"], p["type"], p["is_nullable"] == true]);
    for name in functions.names() {
        let (function, theirs) = (functions.get(name).unwrap(), &listed[name]);
        let fixed: Vec<_> = function.parameters().iter().map(describe).collect();
        let expected: Vec<_> = theirs["parameters"]
            .as_array()
            .into_iter()
            .flatten()
            .map(expect)
            .collect();
        assert_eq!(fixed, expected, "{name}");
        assert_eq!(
            function.variadic().map(describe),
            theirs.get("variadic_parameter").map(expect),
            "{name}"
        );
    }
}

#[test]
fn every_function_has_a_recorded_case() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/expressions/functions");
    let files = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: String = files
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let words: BTreeSet<&str> = cases
        .split_inclusive(|c: char| !c.is_alphanumeric())
        .collect();
    let untested = Functions::default()
        .names()
        .filter(|name| !words.contains(&*format!("{name}(")));
    assert_eq!(untested.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn impure_functions_wait_for_apply() {
    let calls: [(&str, &[Value], &str); 3] = [
        ("timestamp", &[], r"^2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ$"),
        ("uuid", &[], r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"),
        ("bcrypt", &["a".into(), 4.into()], r"^\$2a\$04\$.{53}$"),
    ];
    for (name, arguments, shape) in calls {
        let planning = FunctionSettings {
            pure_only: true,
            ..FunctionSettings::default()
        };
        assert_eq!(
            call_in(planning, name, arguments),
            Ok(Value::unknown(Type::String).not_null())
        );
        let result = call(name, arguments).unwrap();
        assert!(
            regex::Regex::new(shape)
                .unwrap()
                .is_match(result.as_str().unwrap()),
            "{result:?}"
        );
    }
    let hash = call("bcrypt", &["secret".into(), 4.into()]).unwrap();
    assert!(bcrypt::verify("secret", hash.as_str().unwrap()).unwrap());
}

#[test]
fn the_settings_give_the_time_of_the_plan() {
    let settings = FunctionSettings {
        plan_timestamp: Some("2020-01-02T03:04:05Z".into()),
        ..FunctionSettings::default()
    };
    assert_eq!(
        call_in(settings, "plantimestamp", &[]),
        Ok("2020-01-02T03:04:05Z".into())
    );
    assert!(call("plantimestamp", &[]).unwrap().is_unknown());
}

#[test]
fn paths_start_at_the_folder_and_the_home_of_the_environment() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, home) = (scratch.path().join("site"), scratch.path().join("home"));
    for (place, text) in [(&folder, "here"), (&home, "at home")] {
        std::fs::create_dir(place).unwrap();
        std::fs::write(place.join("note"), text).unwrap();
    }
    let settings = FunctionSettings {
        environment: Environment::new(&folder, [("HOME", &home)]),
        ..FunctionSettings::default()
    };
    let of = |name, path: &str| call_in(settings.clone(), name, &[path.into()]).unwrap();
    let note_at_home = Value::string(home.join("note").to_str().unwrap());
    assert_eq!(of("abspath", "../home/note"), note_at_home);
    assert_eq!(of("pathexpand", "~/note"), note_at_home);
    assert_eq!(of("file", "note"), "here".into());
    assert_eq!(of("file", "~/note"), "at home".into());
    assert_eq!(of("fileexists", "Cargo.toml"), false.into());
    assert_eq!(
        call_in(settings.clone(), "fileset", &[".".into(), "*".into()]),
        Ok(Value::set(Type::String, ["note".into()]))
    );
    let homeless = call("pathexpand", &["~".into()]).unwrap_err();
    assert!(format!("{homeless:?}").contains("no home folder"));
}

#[test]
fn ephemeral_marks_spread_until_ephemeralasnull() {
    let brief = Value::from("a").with_marks(Marks::EPHEMERAL);
    let secret = brief.clone().with_marks(Marks::SENSITIVE);
    assert_eq!(
        call("upper", std::slice::from_ref(&brief)),
        Ok(Value::from("A").with_marks(Marks::EPHEMERAL))
    );
    assert_eq!(
        call("nonsensitive", std::slice::from_ref(&secret)),
        Ok(brief.clone())
    );
    let null = Value::null(Type::String);
    assert_eq!(
        call(
            "ephemeralasnull",
            &[Value::tuple([brief, secret, 1.into()])]
        ),
        Ok(Value::tuple([
            null.clone(),
            null.with_marks(Marks::SENSITIVE),
            1.into()
        ]))
    );
}

#[test]
fn no_error_shows_a_sensitive_argument() {
    let texts = [
        "hunter2",
        "/(hunter2/",
        "%hunter2",
        "{\"hunter2\": hunter2}",
        "!hunter2 a",
        "[[:hunter2:]]",
    ];
    let mut secrets: Vec<Value> = texts.map(Value::from).into();
    secrets.extend([
        Value::object([("hunter2", Value::tuple([])), ("b", 1.into())]),
        (-20202).into(),
    ]);
    let others = [
        Value::from("10.0.0.0/8"),
        "%d".into(),
        1.into(),
        Value::empty_object(),
        numbers(1),
    ];
    let functions = Functions::new(FunctionSettings {
        pure_only: true,
        ..FunctionSettings::default()
    });
    let mut errors = 0;
    for function in functions.names().filter_map(|name| functions.get(name)) {
        let count = function.parameters().len() + usize::from(function.variadic().is_some());
        for (secret, other) in secrets
            .iter()
            .flat_map(|a| others.iter().map(move |b| (a, b)))
        {
            for position in 0..count {
                let mut arguments = vec![other.clone(); count];
                arguments[position] = secret.clone().with_marks(Marks::SENSITIVE);
                if let Err(error) = functions.call(function, arguments) {
                    let words = format!("{}: {error:?}", function.name());
                    assert!(
                        !words.contains("hunter2") && !words.contains("20202"),
                        "{words}"
                    );
                    errors += 1;
                }
            }
        }
    }
    assert!(errors > 1000);
}

#[test]
fn complaints_say_what_is_wrong() {
    let complaints = [
        complaint("lookup", &[Value::empty_object(), "a".into()]),
        complaint(
            "lookup",
            &[
                Value::empty_object(),
                Value::from("a").with_marks(Marks::SENSITIVE),
            ],
        ),
        complaint("upper", &[Value::null(Type::Dynamic)]),
        complaint("join", &[",".into(), Value::tuple([Value::tuple([])])]),
        complaint("tonumber", &["ten".into()]),
        complaint("element", &[Value::tuple([]), 0.into()]),
        complaint("slice", &[numbers(2), 0.into(), 3.into()]),
        complaint("cidrsubnet", &["10.0.0.0/16".into(), 2.into(), 4.into()]),
        complaint("cidrsubnet", &["10.0.0.0/16".into(), 20.into(), 0.into()]),
        complaint("regex", &["(a".into(), "a".into()]),
        complaint("regex", &["(?=a)".into(), "a".into()]),
        complaint("format", &["%s %s".into(), "a".into()]),
        complaint("file", &["missing.txt".into()]),
        complaint("jsondecode", &["{\n\"a\": }".into()]),
        complaint("yamldecode", &["a: 1\nb: [".into()]),
        complaint("csvdecode", &["a,b\n\n1\n".into()]),
        complaint("timeadd", &["2020-01-01T00:00:00Z".into(), "1d".into()]),
        complaint("textencodebase64", &["a".into(), "IBM437".into()]),
    ];
    insta::assert_snapshot!(complaints.join("\n"));
}

/// Terraform's answers to these are wrong, so they are not among the recorded cases.
#[test]
fn cidr_functions_stay_inside_the_prefix() {
    assert!(call("cidrsubnet", &["10.0.0.0/8".into(), (-1).into(), 0.into()]).is_err());
    assert!(call("cidrsubnet", &["10.0.0.0/8".into(), 4.into(), (-1).into()]).is_err());
    assert_eq!(
        call("cidrhost", &["::ffff:10.0.0.0/120".into(), 1.into()]),
        Ok("::ffff:10.0.0.1".into())
    );
    assert_eq!(
        call("cidrsubnets", &["0.0.0.0/0".into(), 1.into(), 1.into()]),
        Ok(Value::list(
            Type::String,
            ["0.0.0.0/1".into(), "128.0.0.0/1".into()]
        ))
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = |level: usize| format!("l{level}: &l{level} [*l{0}, *l{0}]\n", level - 1);
    let laughs = format!("l0: &l0 a\n{}", (1..64).map(doubling).collect::<String>());
    let wrapping = |level: usize| format!("l{level}: &l{level} [*l{}]\n", level - 1);
    let tower = format!("l0: &l0 a\n{}", (1..300).map(wrapping).collect::<String>());
    let complaints = [
        complaint("range", &[i64::MAX.into()]),
        complaint("setproduct", &vec![numbers(1000); 9]),
        complaint("format", &["%99999999999999999999s".into(), "a".into()]),
        complaint("indent", &[i64::MAX.into(), "a\nb".into()]),
        complaint("regex", &["(".repeat(100_000).into(), "a".into()]),
        complaint("yamldecode", &[laughs.into()]),
        complaint("yamldecode", &[tower.into()]),
        complaint("yamldecode", &["[".repeat(100_000).into()]),
        complaint(
            "jsondecode",
            &[format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)).into()],
        ),
    ];
    insta::assert_snapshot!(complaints.join("\n"));
}

#[test]
fn large_collections_take_no_quadratic_work() {
    let list = numbers(100_000);
    let twice = call("concat", &[list.clone(), list.clone()]).unwrap();
    assert_eq!(
        call("distinct", std::slice::from_ref(&twice)),
        Ok(list.clone())
    );
    assert!(
        call("setsubtract", &[twice, list.clone()])
            .unwrap()
            .children()
            .is_empty()
    );
    for index in 0..100_000 {
        assert_eq!(
            call("element", &[list.clone(), index.into()]),
            Ok(index.into())
        );
        assert_eq!(
            call("length", std::slice::from_ref(&list)),
            Ok(100_000.into())
        );
    }
}

#[cfg(unix)]
#[test]
fn fileset_follows_links_but_not_in_circles() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::create_dir(path("real")).unwrap();
    std::fs::write(path("real/a"), "").unwrap();
    std::os::unix::fs::symlink("real", path("link")).unwrap();
    std::os::unix::fs::symlink("..", path("real/up")).unwrap();
    assert_eq!(
        call(
            "fileset",
            &[folder.path().to_str().unwrap().into(), "**".into()]
        ),
        Ok(Value::set(Type::String, ["link/a".into(), "real/a".into()]))
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_decoded_or_refused(text in r#"([-?:,\[\]{}#&*!|>'"%@\\<+. \n\r\tax01é]|: |- |---|\\u|\\x|!<|%TAG |%YAML ){0,12}"#) {
        for name in ["yamldecode", "csvdecode", "jsondecode"] {
            let result = call(name, &[text.as_str().into()]);
            prop_assert!(result.map_or(true, |value| value.is_wholly_known()));
        }
    }

    #[test]
    fn yaml_reads_back_as_written(key in "[a \n:#]{0,4}", text in "[ab  \n\t\"#:é😀-]{0,120}") {
        let value = Value::object([(key, Value::tuple([text.into(), 1.into()]))]);
        let written = call("yamlencode", std::slice::from_ref(&value)).unwrap();
        prop_assert_eq!(call("yamldecode", &[written]), Ok(value));
    }
}
