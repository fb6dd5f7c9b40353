//! What each provisioner takes.

use firma_config::ProvisionerKind;
use firma_syntax::Diagnostic;
use firma_value::schema::{Attribute, Block};
use firma_value::{Type, Value};

/// The arguments of a provisioner.
pub fn schema(kind: ProvisionerKind) -> Block {
    let text = || Attribute::optional(Type::String);
    let texts = || Attribute::optional(Type::list(Type::String));
    match kind {
        ProvisionerKind::LocalExec => Block::of_attributes([
            ("command", Attribute::required(Type::String)),
            ("environment", Attribute::optional(Type::map(Type::String))),
            ("interpreter", texts()),
            ("quiet", Attribute::optional(Type::Bool)),
            ("working_dir", text()),
        ]),
        ProvisionerKind::RemoteExec => Block::of_attributes([
            ("inline", texts()),
            ("script", text()),
            ("scripts", texts()),
        ]),
        ProvisionerKind::File => Block::of_attributes([
            ("content", text()),
            ("destination", Attribute::required(Type::String)),
            ("source", text()),
        ]),
    }
}

/// An evaluated `provisioner` block.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Its label.
    pub kind: ProvisionerKind,
    /// Its arguments, decoded against [`schema`].
    pub config: &'a Value,
    /// Its connection, decoded against [`connection_schema`](crate::connection_schema).
    pub connection: Option<&'a Value>,
}

impl Request<'_> {
    /// Checks the arguments that exclude each other, as far as they are known.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        let (names, too_few, too_many): (&[&str], _, _) = match self.kind {
            ProvisionerKind::LocalExec => return Ok(()),
            ProvisionerKind::RemoteExec => {
                let summary = "Invalid remote-exec provisioner configuration";
                (&["inline", "script", "scripts"], summary, summary)
            }
            ProvisionerKind::File => (
                &["source", "content"],
                "Must provide one of 'source' or 'content'",
                "Cannot set both 'source' and 'content'",
            ),
        };
        let values = names.iter().filter_map(|name| self.config.get(name));
        let set: Vec<_> = values.filter(|it| !it.is_null()).collect();
        let summary = match set.iter().filter(|it| it.is_known()).count() {
            _ if set.is_empty() => too_few,
            0 | 1 => return Ok(()),
            _ => too_many,
        };
        let detail = format!("It takes exactly one of: {}.", names.join(", "));
        Err(Diagnostic::error(summary, detail))
    }

    pub(crate) fn failure(&self, detail: String) -> Diagnostic {
        Diagnostic::error(format!("{} provisioner error", self.kind), detail)
    }
}
