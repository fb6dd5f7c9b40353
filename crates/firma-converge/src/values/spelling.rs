//! Values that say the same in other words.

use firma_value::{Value, View, json};

use super::likeness::is_zero;
use super::units::{has_unit, same_amount};

/// Elements of sets are paired by trying each with each, so larger sets are not compared.
const MAX_UNPAIRED: usize = 200;

/// A string as it was written, and as the server keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Respelling<'v> {
    /// As it was written.
    pub written: &'v str,
    /// As it reads back.
    pub kept: &'v str,
}

impl Respelling<'_> {
    /// Whether the two cannot be different values. Case or spacing may matter to a server.
    pub(crate) fn is_sure(&self) -> bool {
        has_unit(self.written) || has_unit(self.kept)
    }
}

/// The strings that `kept` spells otherwise than `written`, if the two differ in nothing else but
/// unknowns and null against zero. There are none if a marked part differs.
pub fn respellings<'v>(written: &'v Value, kept: &'v Value) -> Vec<Respelling<'v>> {
    compare(written, kept).unwrap_or_default()
}

fn compare<'v>(written: &'v Value, kept: &'v Value) -> Option<Vec<Respelling<'v>>> {
    if written.is_marked() || kept.is_marked() {
        return (written.unmarked() == kept.unmarked()).then(Vec::new);
    }
    if written == kept || written.is_unknown() || (is_zero(written) && is_zero(kept)) {
        return Some(Vec::new());
    }
    let (ours, theirs) = (written.children(), kept.children());
    match (written.view(), kept.view()) {
        (View::String(written), View::String(kept)) => {
            says_the_same(written, kept).then(|| vec![Respelling { written, kept }])
        }
        _ if ours.is_empty() || ours.len() != theirs.len() => None,
        (View::Set(_), _) => compare_sets(ours, theirs),
        _ => {
            let pairs = ours.iter().enumerate();
            let each = pairs.map(|(at, it)| compare(it, kept.child(&written.step_to(at))?));
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
    }
}

fn compare_sets<'v>(ours: &'v [Value], theirs: &'v [Value]) -> Option<Vec<Respelling<'v>>> {
    if ours.len() > MAX_UNPAIRED {
        return None;
    }
    let mut unpaired = Vec::from_iter(theirs.iter().filter(|it| !ours.contains(it)));
    let mut all = Vec::new();
    for element in ours.iter().filter(|it| !theirs.contains(it)) {
        let mut candidates = unpaired.iter().enumerate();
        let (at, found) = candidates.find_map(|(at, it)| Some((at, compare(element, it)?)))?;
        unpaired.swap_remove(at);
        all.extend(found);
    }
    Some(all)
}

fn says_the_same(a: &str, b: &str) -> bool {
    // This comes first, since `1m` and `1M` differ in more than case.
    if let Some(is_same) = same_amount(a, b) {
        return is_same;
    }
    if let (Ok(a), Ok(b)) = (json::decode_implied(a), json::decode_implied(b)) {
        return a == b;
    }
    let bare = |text: &str| {
        let text = text.trim();
        let words = text.strip_suffix('.').unwrap_or(text).split_whitespace();
        words.collect::<String>().to_lowercase()
    };
    bare(a) == bare(b) && !bare(a).is_empty()
}

#[cfg(test)]
mod tests {
    use firma_value::{Marks, Type};

    use super::*;

    #[test]
    fn only_the_same_meaning_is_another_spelling() {
        for (a, b) in [
            ("1000m", "1"),
            ("0.5", "500m"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("1000k", "1M"),
            ("60s", "1m0s"),
            ("90m", "1.5h"),
            ("3600", "1h0m0s"),
            ("TCP", "tcp"),
            ("Example.com.", "example.com"),
            ("key\n", "key"),
            (r#"{ "a": 1, "b": [2] }"#, r#"{"b":[2],"a":1}"#),
        ] {
            assert!(says_the_same(a, b) && says_the_same(b, a), "{a} {b}");
        }
        let huge = "9".repeat(60);
        for (a, b) in [
            ("1m", "1M"),
            ("1000Mi", "1Gi"),
            ("1G", "1Gi"),
            ("100m", "1"),
            ("60s", "1m1s"),
            ("1.2.0", "1.20"),
            ("-1", "1"),
            (&format!("{huge}Ei"), &format!("{huge}Pi")),
            (".", ""),
            ("a.b", "ab"),
            (r#"{"a": "x y"}"#, r#"{"a":"XY"}"#),
            ("[1, 2]", "[2,1]"),
        ] {
            assert!(!says_the_same(a, b) && !says_the_same(b, a), "{a} {b}");
        }
    }

    #[test]
    fn any_other_difference_or_a_marked_one_leaves_no_respelling() {
        let set = |items: &[&str]| Value::set(Type::String, items.iter().map(|it| (*it).into()));
        let of = |hosts, cpu: Value| Value::object([("hosts", hosts), ("cpu", cpu)]);
        let written = of(set(&["B", "a"]), "1000m".into());
        let kept = of(set(&["a", "b"]), "1".into());
        let found = respellings(&written, &kept);
        let pairs = Vec::from_iter(found.iter().map(|it| (it.written, it.kept)));
        assert_eq!(pairs, [("1000m", "1"), ("B", "b")]);
        for other in [
            of(set(&["a", "c"]), "1".into()),
            of(set(&["b"]), "1".into()),
            of(set(&["a", "b"]), Value::null(Type::String)),
            of(
                set(&["a", "b"]),
                Value::string("1").with_marks(Marks::SENSITIVE),
            ),
        ] {
            assert_eq!(respellings(&written, &other), []);
        }
    }
}
