//! Write-only arguments, which no read shows and no journal holds.

use firma_provider::Complaint;
use firma_value::schema::Block;
use firma_value::{Path, Value};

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
