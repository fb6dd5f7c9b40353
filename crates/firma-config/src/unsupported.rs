//! What Terraform or OpenTofu accept and firma does not yet. It is refused by name, because a
//! configuration that is partly ignored does something that its author did not ask for.

use firma_syntax::{Attribute, Body, Diagnostic, Diagnostics, Expected, Span};

/// What a `terraform` block cannot hold.
const SETTINGS: Expected<'_> = Expected {
    required: &[],
    optional: &["experiments"],
    blocks: &[("state_store", &["type"])],
};

const USE_THE_OTHERS: &str = "Use Terraform or OpenTofu for this; they share firma's state.";

/// Reports all that is unsupported in the body of a `terraform` block, and returns the rest.
pub(crate) fn refuse_settings(body: &Body, diagnostics: &mut Diagnostics) -> Body {
    let (found, rest) = body.partial_content(&SETTINGS, diagnostics);
    for block in &found.blocks {
        let what = format!("{:?} blocks", block.type_name);
        diagnostics.push(refusal(&what, &block.span).hint(USE_THE_OTHERS));
    }
    diagnostics.extend(found.attribute("experiments").and_then(experiments));
    rest
}

/// The error for an `experiments` argument, unless it lists none.
pub(crate) fn experiments(argument: &Attribute) -> Option<Diagnostic> {
    let lists_none = argument.expr.as_list().is_some_and(<[_]>::is_empty);
    (!lists_none).then(|| refusal("Language experiments", &argument.name_span).hint(USE_THE_OTHERS))
}

/// The error for a feature, which `what` names in the plural.
fn refusal(what: &str, span: &Span) -> Diagnostic {
    let detail = format!("{what} are not supported by this version of firma.");
    Diagnostic::error("Not supported yet", detail).at(span)
}
