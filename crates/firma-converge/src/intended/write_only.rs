//! Write-only arguments, which no read shows and no journal holds.

use firma_provider::Complaint;
use firma_value::schema::Block;
use firma_value::{Path, Step, Type, Value};

use crate::recipe::Habits;
use crate::values::likeness::is_zero;

/// The write-only arguments that `config` sets.
pub(crate) fn set_in(block: &Block, config: &Value) -> Vec<Path> {
    let mut paths = Vec::new();
    config.walk(&mut |path: &Path, part: &Value| {
        let is_write_only = block.attribute_at(path).is_some_and(|it| it.write_only);
        if is_write_only && !part.is_null() {
            paths.push(path.clone());
        }
        !is_write_only && block.has_write_only()
    });
    paths
}

/// `stored` with an unknown at each of `paths`. With null there, a provider would plan for a
/// configuration that lacks the argument, or refuse it.
pub(crate) fn as_unknown(stored: &Value, paths: &[Path]) -> Value {
    stored.transform(&mut |path, part| match paths.contains(path) {
        true => Value::unknown(part.ty().clone()),
        false => part,
    })
}

/// `object` with the flag raised for each write-only argument that `config` sets, as the end of a
/// write would have left it. Without it, a provider may read the value into the state.
pub(crate) fn flagged(block: &Block, habits: &Habits, config: &Value, object: Value) -> Value {
    let prefixes = &habits.write_only_flag_prefixes;
    let mut flags = companions(block, config, prefixes, |name, it| {
        Some(format!("{it}{name}"))
    });
    flags.retain(|flag| (block.attribute_at(flag)).is_some_and(|it| it.computed && !it.optional));
    if flags.is_empty() {
        return object;
    }
    object.transform(
        &mut |path, part| match flags.contains(path) && *part.ty() == Type::Bool {
            true => Value::from(true),
            false => part,
        },
    )
}

/// Whether `found` holds, in a plain argument, what `config` gave only to its write-only twin.
pub(crate) fn is_disclosed(block: &Block, habits: &Habits, config: &Value, found: &Value) -> bool {
    let is_filled = |value: &Value, path: &Path| value.at(path).is_some_and(|it| !is_zero(&it));
    let plain = |name: &str, suffix: &str| name.strip_suffix(suffix).map(str::to_owned);
    let twins = companions(block, config, &habits.write_only_suffixes, plain);
    (twins.iter()).any(|twin| is_filled(found, twin) && !is_filled(config, twin))
}

/// Whether an update of the argument `name` sends a write-only value that an earlier run had, and
/// this one has not. Today's may be another, while other objects have been given the first.
pub(crate) fn would_change_value(habits: &Habits, restored_config: &Value, name: &str) -> bool {
    let mut suffixes = habits.write_only_version_suffixes.iter();
    suffixes.any(|it| name.ends_with(it)) && !restored_config.is_wholly_known()
}

/// The paths beside the write-only arguments that `config` sets, whose names `rename` makes of the
/// argument's name and one of `affixes`.
fn companions(
    block: &Block,
    config: &Value,
    affixes: &[String],
    rename: impl Fn(&str, &str) -> Option<String>,
) -> Vec<Path> {
    let mut paths = Vec::new();
    for mut parent in set_in(block, config) {
        if let Some(Step::Attribute(name)) = parent.pop() {
            let names = affixes.iter().filter_map(|affix| rename(&name, affix));
            paths.extend(names.map(|name| parent.join(Step::Attribute(name.into()))));
        }
    }
    paths
}

/// The warning for a write that only reads have confirmed, if it had such arguments.
pub(crate) fn caveat(paths: &[Path]) -> Option<Complaint> {
    let names: Vec<_> = paths.iter().map(ToString::to_string).collect();
    let detail = format!(
        "The provider did not report the end of this write. The object reads back, but no read \
         shows whether {} reached it. To send the value again, change the argument that the \
         provider has for that, which often ends in _version.",
        names.join(" or ")
    );
    (!paths.is_empty()).then(|| Complaint::warning("Write-only value not confirmed", detail))
}
