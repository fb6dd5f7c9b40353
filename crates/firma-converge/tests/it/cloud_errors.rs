//! The built-in patterns, on errors modelled on public reports and on their near misses.

use firma_config::address::ProviderSource;
use firma_converge::recipe::{ErrorKind, Recipes};

#[test]
fn errors_are_taken_for_what_they_are() {
    let recipes = Recipes::built_in().unwrap();
    let lines = include_str!("cloud_errors.txt").lines();
    for case in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [kind, type_name, text] = case.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("not KIND TYPE TEXT: {case}");
        };
        let (kind, expected) = match kind {
            "read-back" => (ErrorKind::ReadBack, true),
            "dependency" => (ErrorKind::Dependency, true),
            "delete-blocked" => (ErrorKind::DeleteBlocked, true),
            "unconfirmed" => (ErrorKind::Unconfirmed, true),
            "no-resend" => (ErrorKind::Dependency, false),
            _ => panic!("unknown kind: {case}"),
        };
        let provider = ProviderSource::implied(type_name.split('_').next().unwrap());
        let errors = recipes.select(&provider, None, type_name).errors;
        let matches = (errors.iter()).any(|error| error.kind == kind && error.matches(text));
        assert_eq!(matches, expected, "{case}");
    }
}
