//! What Terraform or OpenTofu accept and firma does not yet. It is refused by name, because a
//! configuration that is partly ignored does something that its author did not ask for.

use firma_syntax::{Body, Diagnostic, Diagnostics, Expected, Span};

/// The kinds of body that can hold something unsupported.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Terraform,
}

enum Form {
    Argument(Place, &'static str),
    /// With the names of its labels.
    Block(Place, &'static str, &'static [&'static str]),
}

use Form::{Argument, Block};

/// Each form, and what it is called in the plural.
const TABLE: &[(Form, &str)] = &[
    (Block(Place::Terraform, "cloud", &[]), "\"cloud\" blocks"),
    (
        Block(Place::Terraform, "state_store", &["type"]),
        "\"state_store\" blocks",
    ),
    (
        Block(Place::Terraform, "encryption", &[]),
        "\"encryption\" blocks",
    ),
    (
        Argument(Place::Terraform, "experiments"),
        "Language experiments",
    ),
];

const SUMMARY: &str = "Not supported yet";
const HINT: &str = "Use Terraform or OpenTofu for this; they share firma's state.";

/// For what keeps the state where firma cannot share it.
const WAYS_ROUND: &[(&str, &str)] = &[
    (
        "\"cloud\" blocks",
        "Save the state with \"terraform state pull\", put a backend in place of this block, and \
         run \"firma init -reconfigure\" and \"firma state push\".",
    ),
    (
        "\"encryption\" blocks",
        "Have OpenTofu write the state with the method \"unencrypted\", and remove this block.",
    ),
];

/// The error for a feature, which `what` names in the plural.
pub(crate) fn refusal(what: &str, span: &Span) -> Diagnostic {
    let way_round = WAYS_ROUND.iter().find(|(name, _)| *name == what);
    Diagnostic::error(
        SUMMARY,
        format!("{what} are not supported by this version of firma."),
    )
    .at(span)
    .hint(way_round.map_or(HINT, |(_, hint)| hint))
}

/// Reports all in `body` that is unsupported at `place`, and returns the rest.
pub(crate) fn refuse_in(place: Place, body: &Body, diagnostics: &mut Diagnostics) -> Body {
    let mut rest = body.clone();
    for (form, what) in TABLE {
        let expected = match form {
            Argument(at, name) if *at == place => Expected {
                optional: &[name],
                ..Expected::NOTHING
            },
            Block(at, name, labels) if *at == place => Expected {
                blocks: &[(name, labels)],
                ..Expected::NOTHING
            },
            _ => continue,
        };
        let found;
        (found, rest) = rest.partial_content(&expected, diagnostics);
        let arguments = found.attributes.iter().map(|argument| &argument.name_span);
        let blocks = found.blocks.iter().map(|block| &block.span);
        diagnostics.extend(arguments.chain(blocks).map(|span| refusal(what, span)));
    }
    rest
}
