//! Which of a folder's files are configuration.

use std::collections::HashSet;

/// The endings of configuration files: Terraform's, and OpenTofu's that takes its place.
const ENDINGS: [(&str, &str); 2] = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

/// The configuration files among `names`. `a.tofu` hides `a.tf`, and `a.tofu.json` hides
/// `a.tf.json`. Editors' leftovers, `main.tf~` and `#main.tf#`, have the wrong ending.
pub(super) fn configuration(names: &[String]) -> impl Iterator<Item = &String> {
    let all: HashSet<&String> = names.iter().collect();
    names.iter().filter(move |name| {
        let counts = |(ending, preferred): &(&str, &str)| match name.strip_suffix(ending) {
            Some(stem) => !all.contains(&format!("{stem}{preferred}")),
            None => name.ends_with(preferred),
        };
        !name.starts_with('.') && ENDINGS.iter().any(counts)
    })
}
