//! Finds the object that an import names.

use firma_provider::{Complaint, ImportKey, ImportRequest, Imported, Object};
use firma_syntax::{Diagnostic, Diagnostics};

use super::instance::Instance;
use crate::eval::WantedImport;
use crate::events::{EventKind, ImportStep};

/// Has the provider turn an id or an identity into enough of an object to read it.
pub(crate) async fn find(
    instance: &Instance<'_>,
    wanted: &WantedImport,
) -> Result<Object, Diagnostics> {
    let step = match wanted.span {
        Some(_) => ImportStep::Preparing,
        None => ImportStep::Requested,
    };
    instance.emit(EventKind::Import(step, &wanted.key));
    let key = wanted.key.unmarked();
    let request = ImportRequest {
        type_name: instance.type_name(),
        key: key
            .as_str()
            .map_or(ImportKey::Identity(&key), ImportKey::Id),
    };
    let reply = instance.client().import(request).await;
    let placed = |complaint: &Complaint| {
        let said = instance.redactor().hide_in(complaint.to_diagnostic());
        at_import(hidden(said, wanted), instance, wanted)
    };
    instance
        .pass
        .eval
        .sift(reply.complaints.iter().map(placed))?;
    let found = single(instance, reply.value.unwrap_or_default(), wanted)?;
    if step == ImportStep::Requested {
        instance.emit(EventKind::Import(ImportStep::Prepared, &wanted.key));
    }
    Ok(found)
}

/// Old providers add the objects of other types that belong to the one that was asked for.
fn single(
    instance: &Instance<'_>,
    found: Vec<Imported>,
    wanted: &WantedImport,
) -> Result<Object, Diagnostic> {
    let found = found.into_iter().filter(|it| !it.object.value.is_null());
    let (mut own, others): (Vec<_>, Vec<_>) =
        found.partition(|it| it.type_name == instance.type_name());
    let first = own.pop().ok_or_else(|| absent(instance, wanted))?;
    if !own.is_empty() {
        let detail = format!("The provider found several objects for {instance}.");
        let error = Diagnostic::error("Multiple import states not supported", detail);
        return Err(at_import(error, instance, wanted));
    }
    if let Some(other) = others.first() {
        let detail = format!(
            "With {instance} the provider found related objects, such as a {}. Each needs an \
             import of its own.",
            other.type_name
        );
        let warning = Diagnostic::warning("Related objects were not imported", detail);
        instance
            .pass
            .eval
            .report([at_import(warning, instance, wanted)]);
    }
    Ok(first.object)
}

/// The error for an object that does not exist.
pub(crate) fn absent(instance: &Instance<'_>, wanted: &WantedImport) -> Diagnostic {
    let detail = format!("The provider finds no such object for {instance}.");
    let error = Diagnostic::error("Cannot import non-existent remote object", detail).hint(
        "Check the id, and the provider's account and region. To create the object instead, \
         leave out the import.",
    );
    at_import(error, instance, wanted)
}

fn at_import(
    mut diagnostic: Diagnostic,
    instance: &Instance<'_>,
    wanted: &WantedImport,
) -> Diagnostic {
    diagnostic.span.clone_from(&wanted.span);
    diagnostic.about(&instance.address)
}

/// Providers like to quote an id that they refuse, or any part of it.
fn hidden(mut diagnostic: Diagnostic, wanted: &WantedImport) -> Diagnostic {
    if wanted.key.is_sensitive() {
        diagnostic.summary = match diagnostic.is_error() {
            true => "The provider refused an import".into(),
            false => "The provider warned of an import".into(),
        };
        diagnostic.detail = "Its words are not shown, since they may quote the id or identity, \
                             which is sensitive. To see them, put that in nonsensitive()."
            .into();
    }
    diagnostic
}
