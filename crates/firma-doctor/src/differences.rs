//! Where two plans, each as `show -json` prints it, would do different things.

use std::collections::{BTreeMap, BTreeSet};

use firma_value::{PathError, Value, json};

/// The most lines about one object.
const MOST_LINES: usize = 20;
/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 60;

/// For each object or output that differs, its address and how it does.
#[derive(Default)]
pub(crate) struct Differences(BTreeMap<String, Vec<Difference>>);

struct Difference {
    text: String,
    /// Where it is, if both plans know a value there and only that differs.
    place: Option<String>,
}

impl Differences {
    /// How many objects and outputs differ.
    pub(crate) fn objects(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn has_values(&self) -> bool {
        self.0.values().flatten().any(|it| it.place.is_some())
    }

    /// Takes out the values that differ in `other` too.
    pub(crate) fn split_off(&mut self, other: &Self) -> Self {
        let mut taken = Self::default();
        for (address, found) in &mut self.0 {
            let others = other.0.get(address).into_iter().flatten();
            let places: BTreeSet<_> = others.filter_map(|it| it.place.as_ref()).collect();
            let is_shared =
                |it: &mut Difference| it.place.as_ref().is_some_and(|it| places.contains(it));
            for shared in found.extract_if(.., is_shared) {
                taken.0.entry(address.clone()).or_default().push(shared);
            }
        }
        self.0.retain(|_, found| !found.is_empty());
        taken
    }

    /// Each address, and below it how the plans differ there.
    pub(crate) fn lines(&self) -> Vec<String> {
        self.list(|it| Some(&it.text))
    }

    /// Each address, and below it the values that differ.
    pub(crate) fn places(&self) -> Vec<String> {
        self.list(|it| it.place.as_ref())
    }

    fn list(&self, describe: fn(&Difference) -> Option<&String>) -> Vec<String> {
        let mut lines = Vec::new();
        for (address, found) in &self.0 {
            lines.push(address.clone());
            let shown = found.iter().take(MOST_LINES).filter_map(describe);
            lines.extend(shown.map(|it| format!("  {it}")));
            if let Some(more @ 1..) = found.len().checked_sub(MOST_LINES) {
                lines.push(format!("  and {more} more"));
            }
        }
        lines
    }
}

/// Compares firma's plan with that of the program `peer`. No sensitive value is shown.
pub(crate) fn between(ours: &str, theirs: &str, peer: &str) -> Result<Differences, PathError> {
    let plans = [json::decode_implied(ours)?, json::decode_implied(theirs)?];
    if plans[1].get("format_version").is_none() {
        return Err(PathError::new("it has no format_version"));
    }
    let [ours, theirs] = plans.each_ref().map(changes);
    let addresses: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let mut all = BTreeMap::new();
    for address in addresses {
        let mut comparison = Comparison {
            peer,
            side: "",
            found: Vec::new(),
        };
        comparison.entries(ours.get(address).copied(), theirs.get(address).copied());
        if !comparison.found.is_empty() {
            all.insert(address.clone(), comparison.found);
        }
    }
    Ok(Differences(all))
}

/// What a plan says of one object or output.
#[derive(Clone, Copy)]
struct Entry<'a> {
    change: &'a Value,
    moved_from: Option<&'a Value>,
}

fn changes(plan: &Value) -> BTreeMap<String, Entry<'_>> {
    let list = |name| {
        plan.get(name)
            .map(Value::children)
            .unwrap_or_default()
            .iter()
    };
    let text = |value: &Value, name| value.get(name)?.as_str().map(String::from);
    let resources = list("resource_changes").filter_map(|it| {
        let deposed = text(it, "deposed").map(|key| format!(" (deposed object {key})"));
        let (change, moved_from) = (it.get("change")?, it.get("previous_address"));
        Some((
            text(it, "address")? + &deposed.unwrap_or_default(),
            Entry { change, moved_from },
        ))
    });
    let outputs = plan.get("output_changes").and_then(Value::entries);
    let outputs = outputs.into_iter().flatten().map(|(name, change)| {
        (
            format!("output.{name}"),
            Entry {
                change,
                moved_from: None,
            },
        )
    });
    let mut all: BTreeMap<_, _> = resources.chain(outputs).collect();
    // An action has no change of its own: it is there or not.
    for change in list("action_invocations") {
        let trigger = change.get("lifecycle_action_trigger");
        let cause = trigger.and_then(|it| text(it, "triggering_resource_address"));
        let name = format!(
            "{} for {}",
            text(change, "address").unwrap_or_default(),
            cause.unwrap_or_default()
        );
        all.insert(
            name,
            Entry {
                change,
                moved_from: None,
            },
        );
    }
    all
}

/// What is done, in words.
fn deed(entry: Option<Entry<'_>>) -> String {
    let Some(Entry { change, moved_from }) = entry else {
        return "no-op".into();
    };
    let mut steps = Vec::from_iter(
        moved_from
            .and_then(Value::as_str)
            .map(|it| format!("move from {it}")),
    );
    steps.extend(change.get("importing").map(|_| "import".to_owned()));
    match change.get("actions") {
        Some(actions) => steps.extend(
            actions
                .children()
                .iter()
                .filter_map(Value::as_str)
                .map(String::from),
        ),
        None => steps.push("invoke".into()),
    }
    steps.join(", then ")
}

/// A part of a planned value, with the same part of its two masks.
#[derive(Clone, Copy)]
struct Part<'a> {
    value: Option<&'a Value>,
    unknown: Option<&'a Value>,
    /// What is sensitive on one side of a change is hidden on both.
    sensitive: [Option<&'a Value>; 2],
}

impl<'a> Part<'a> {
    fn after(Entry { change, .. }: Entry<'a>) -> Self {
        let sensitive = change
            .get("after_sensitive")
            .or(change.get("config_sensitive"));
        Self {
            value: change.get("after").or(change.get("config_values")),
            unknown: change.get("after_unknown").or(change.get("config_unknown")),
            sensitive: [sensitive, change.get("before_sensitive")],
        }
    }

    fn before(entry: Entry<'a>) -> Self {
        Self {
            value: entry.change.get("before"),
            unknown: None,
            ..Self::after(entry)
        }
    }

    fn step(self, pick: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        Self {
            value: self.value.and_then(&pick),
            unknown: self.unknown.and_then(&pick),
            sensitive: self.sensitive.map(|it| it.and_then(&pick)),
        }
    }

    fn is_sensitive(self) -> bool {
        self.sensitive
            .iter()
            .flatten()
            .any(|it| it.as_bool() == Some(true))
    }

    /// Whether it is known, and not null.
    fn is_given(self) -> bool {
        self.value.is_some_and(|it| !it.is_null())
    }

    /// The names of its parts, if it is an object. An unknown part is only in the mask.
    fn keys(self) -> Option<impl Iterator<Item = &'a str>> {
        let unknown = self.unknown.and_then(Value::entries).unwrap_or_default();
        let keys = self.value?.entries()?.keys().iter().chain(unknown.keys());
        Some(keys.map(|it| &**it))
    }

    fn length(self) -> Option<usize> {
        Some(self.value?.elements()?.len())
    }

    /// A primitive as JSON. A collection, which may hold something sensitive, only by its size.
    fn text(self) -> String {
        match (self.value, self.length()) {
            _ if self.unknown.and_then(Value::as_bool) == Some(true) => {
                "(known after apply)".into()
            }
            (_, Some(length)) => format!("a list of {length}"),
            (Some(value), _) if value.entries().is_some() => "an object".into(),
            (value, _) => value
                .and_then(|it| json::encode_plain(it).ok())
                .unwrap_or("null".into()),
        }
    }
}

struct Comparison<'a> {
    peer: &'a str,
    /// The words for the side of the change that is being compared.
    side: &'static str,
    found: Vec<Difference>,
}

impl Comparison<'_> {
    fn entries(&mut self, ours: Option<Entry<'_>>, theirs: Option<Entry<'_>>) {
        let deeds = [deed(ours), deed(theirs)];
        if deeds[0] != deeds[1] {
            let text = format!("firma: {}; {}: {}", deeds[0], self.peer, deeds[1]);
            self.found.push(Difference { text, place: None });
        }
        if let Some((ours, theirs)) = ours.zip(theirs) {
            // Two updates that end alike can still start from other objects, and remove other things.
            if deeds.iter().any(|it| it != "no-op") {
                self.side = "before the change, ";
                self.parts("", Part::before(ours), Part::before(theirs));
            }
            self.side = "";
            self.parts("", Part::after(ours), Part::after(theirs));
        }
    }

    fn add(&mut self, path: &str, how: &str, is_of_values: bool) {
        let place = format!("{}{}", self.side, name_of(path));
        self.found.push(Difference {
            text: format!("{place}: {how}"),
            place: is_of_values.then_some(place),
        });
    }

    fn parts(&mut self, path: &str, ours: Part<'_>, theirs: Part<'_>) {
        let start = self.found.len();
        self.contents(path, ours, theirs);
        if (ours.is_sensitive() || theirs.is_sensitive()) && self.found.len() > start {
            let is_of_values = self.found.drain(start..).all(|it| it.place.is_some());
            self.add(
                path,
                "the sensitive values differ",
                is_of_values && ours.is_sensitive(),
            );
        } else if theirs.is_sensitive() && !ours.is_sensitive() && ours.text() != "null" {
            self.add(
                path,
                &format!("only {} takes it for sensitive", self.peer),
                false,
            );
        }
    }

    fn contents(&mut self, path: &str, ours: Part<'_>, theirs: Part<'_>) {
        if let Some((left, right)) = ours.keys().zip(theirs.keys()) {
            for key in left.chain(right).collect::<BTreeSet<_>>() {
                let [ours, theirs] = [ours, theirs].map(|it| it.step(|value| value.get(key)));
                self.parts(&format!("{path}.{}", key.escape_debug()), ours, theirs);
            }
        } else if let Some(length) = ours.length().filter(|it| theirs.length() == Some(*it)) {
            for index in 0..length {
                let [ours, theirs] =
                    [ours, theirs].map(|it| it.step(|value| value.elements()?.get(index)));
                self.parts(&format!("{path}[{index}]"), ours, theirs);
            }
        } else if ours.text() != theirs.text() {
            let is_of_values = ours.is_given() && theirs.is_given();
            let [ours, theirs] = excerpts([ours.text(), theirs.text()]);
            self.add(
                path,
                &format!("firma: {ours}; {}: {theirs}", self.peer),
                is_of_values,
            );
        }
    }
}

fn name_of(path: &str) -> &str {
    if path.is_empty() {
        "value"
    } else {
        path.trim_start_matches('.')
    }
}

/// Both texts, cut to where they start to differ if they are long.
fn excerpts(texts: [String; 2]) -> [String; 2] {
    let shared = texts[0]
        .chars()
        .zip(texts[1].chars())
        .take_while(|(a, b)| a == b)
        .count();
    let skipped = shared.saturating_sub(LONGEST_VALUE / 2);
    texts.map(|text| {
        let kept: String = text.chars().skip(skipped).take(LONGEST_VALUE).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let is_longer = text.chars().count() > skipped + LONGEST_VALUE;
        format!("{}{kept}{}", dots(skipped > 0), dots(is_longer))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn compare(ours: serde_json::Value, theirs: serde_json::Value) -> Vec<String> {
        let found = differences(ours, theirs).0.into_values().flatten();
        found.map(|it| it.text).collect()
    }

    fn differences(ours: serde_json::Value, theirs: serde_json::Value) -> Differences {
        let plan = |mut change: serde_json::Value| {
            change
                .as_object_mut()
                .unwrap()
                .entry("actions")
                .or_insert(json!(["update"]));
            let changes = [json!({ "address": "a.b", "change": change })];
            json!({ "format_version": "1.2", "resource_changes": changes }).to_string()
        };
        between(&plan(ours), &plan(theirs), "tofu").unwrap()
    }

    #[test]
    fn a_restless_value_excuses_no_other_and_no_unknown() {
        let at = |time| json!({ "after": { "time": time, "also": time, "n": 1 } });
        let theirs = json!({ "after": { "time": 2, "n": 2 }, "after_unknown": { "also": true } });
        let mut found = differences(at(1), theirs);
        let restless = found.split_off(&differences(at(1), at(3)));
        assert_eq!(restless.places(), ["a.b", "  time"]);
        assert_eq!(
            found.lines(),
            [
                "a.b",
                "  also: firma: 1; tofu: (known after apply)",
                "  n: firma: 1; tofu: 2"
            ]
        );
    }

    #[test]
    fn actions_values_and_unknowns_are_compared() {
        let ours = json!({ "actions": ["no-op"], "after": { "id": "i", "l": [1, 2], "r": [1], "n": null } });
        let theirs = json!({
            "actions": ["delete", "create"],
            "after": { "l": [1, 3], "r": [] },
            "after_unknown": { "id": true, "l": [false, false] },
        });
        assert_eq!(
            compare(ours, theirs),
            [
                "firma: no-op; tofu: delete, then create",
                "id: firma: \"i\"; tofu: (known after apply)",
                "l[1]: firma: 2; tofu: 3",
                "r: firma: a list of 1; tofu: a list of 0",
            ]
        );
    }

    #[test]
    fn what_either_takes_for_sensitive_is_not_shown() {
        let open = json!({ "after": { "m": { "hush": "a" }, "s": "same", "o": null } });
        let marked = json!({
            "after": { "m": { "hush": "b" }, "s": "same", "o": { "p": "hush" } },
            "after_sensitive": { "m": true, "s": true, "o": { "p": true } },
        });
        assert_eq!(
            compare(open.clone(), marked.clone()),
            [
                "m: the sensitive values differ",
                "o: firma: null; tofu: an object",
                "s: only tofu takes it for sensitive",
            ]
        );
        assert!(!compare(marked, open).concat().contains("hush"));
    }

    #[test]
    fn what_only_one_would_remove_is_shown_unless_it_is_sensitive_on_any_side() {
        let change = |rules, key| {
            let before = json!({ "rules": rules, "key": key });
            json!({ "before": before, "after": { "rules": [1] }, "after_sensitive": { "key": true } })
        };
        assert_eq!(
            compare(change(json!([1]), "a"), change(json!([1, 2]), "b")),
            [
                "before the change, key: the sensitive values differ",
                "before the change, rules: firma: a list of 1; tofu: a list of 2",
            ]
        );
    }

    #[test]
    fn a_long_value_is_cut_to_its_difference() {
        let long = |middle| json!({ "after": format!("{0}{middle}{0}", "é".repeat(500)) });
        let lines = compare(long('a'), long('b'));
        assert!(
            lines[0].contains("éaé") && lines[0].contains("ébé"),
            "{lines:?}"
        );
        assert!(lines[0].chars().count() < 200);
    }
}
