//! Reading a backend's arguments. An empty string counts as unset, as it does in Terraform.

use firma_value::Value;

/// An object that conforms to a backend's schema, or to that of an argument nested in it.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(pub(crate) &'a Value);

impl Arguments<'_> {
    pub(crate) fn text(self, name: &str) -> Option<String> {
        let text = self.0.get(name)?.as_str()?;
        (!text.is_empty()).then(|| text.to_owned())
    }
}
