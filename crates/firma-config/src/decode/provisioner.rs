//! `provisioner` and `connection` blocks.

use firma_syntax::{Block, Body, Content, Diagnostic, Diagnostics, Expected, Label, Traversal};

use super::{escape, only_block};
use crate::provisioner::arguments;
use crate::{Moment, Provisioner, ProvisionerKind, Provisioning};

const OUTER: Expected<'_> = Expected {
    blocks: &[("provisioner", &["type"]), ("connection", &[])],
    ..Expected::NOTHING
};

const INNER: Expected<'_> = Expected {
    required: &[],
    optional: &["when", "on_failure"],
    blocks: &[("connection", &[])],
};

/// Takes the blocks of provisioning out of `body`, and returns the rest of it too.
pub(super) fn extract(body: &Body, diagnostics: &mut Diagnostics) -> (Provisioning, Body) {
    let (content, rest) = body.partial_content(&OUTER, diagnostics);
    let connection = connection(&content, diagnostics);
    let blocks = content.blocks_of("provisioner");
    let provisioners = blocks.filter_map(|it| decode(it, connection.as_ref(), diagnostics));
    let provisioning = Provisioning {
        provisioners: provisioners.collect(),
        connection,
    };
    if provisioning.runs_at(Moment::Destroy) {
        diagnostics.extend(provisioning.connection.iter().flat_map(beyond_self));
    }
    (provisioning, rest)
}

fn decode(
    block: &Block,
    shared: Option<&Body>,
    diagnostics: &mut Diagnostics,
) -> Option<Provisioner> {
    let kind = diagnostics.take(kind(&block.labels[0]))?;
    let (content, body) = block.body.partial_content(&INNER, diagnostics);
    let body = escape::unescape(&body, diagnostics);
    let own = connection(&content, diagnostics);
    let when = match keyword(&content, "when", ["create", "destroy"], diagnostics) {
        "destroy" => Moment::Destroy,
        _ => Moment::Create,
    };
    if when == Moment::Destroy {
        diagnostics.extend([&body].into_iter().chain(&own).flat_map(beyond_self));
    }
    Some(Provisioner {
        kind,
        when,
        may_fail: keyword(&content, "on_failure", ["fail", "continue"], diagnostics) == "continue",
        connection: match (shared, own) {
            (Some(shared), Some(own)) => Some(shared.overridden_by(&own)),
            (shared, own) => own.or(shared.cloned()),
        },
        body,
        span: block.span.clone(),
    })
}

fn kind(label: &Label) -> Result<ProvisionerKind, Diagnostic> {
    let (name, all) = (&*label.text, ProvisionerKind::ALL);
    all.into_iter().find(|it| it.name() == name).ok_or_else(|| {
        let summary = match name {
            "chef" | "habitat" | "puppet" | "salt-masterless" => {
                format!("The {name:?} provisioner has been removed")
            }
            _ => format!("Unknown provisioner {name:?}"),
        };
        let detail =
            "firma has local-exec, remote-exec and file, and loads no provisioner plugins.";
        let error = Diagnostic::error(summary, detail).at(&label.span);
        error.suggesting(name, all.map(ProvisionerKind::name))
    })
}

fn connection(content: &Content, diagnostics: &mut Diagnostics) -> Option<Body> {
    let block = only_block(
        content,
        "connection",
        "Duplicate connection block",
        diagnostics,
    )?;
    Some(block.body.clone())
}

/// The argument `name`, which is one of `allowed`, and by default the first.
fn keyword(
    content: &Content,
    name: &str,
    allowed: [&'static str; 2],
    diagnostics: &mut Diagnostics,
) -> &'static str {
    let Some(argument) = content.attribute(name) else {
        return allowed[0];
    };
    let span = &argument.expr.span;
    let written = argument.expr.as_legacy_traversal();
    if written.as_ref().is_some_and(|(_, quoted)| *quoted) {
        let detail = "A keyword has needed no quotes since Terraform 0.12.";
        let warning = Diagnostic::warning("Quoted keywords are deprecated", detail);
        diagnostics.push(warning.at(span).hint("Remove the quotes."));
    }
    let word = written.filter(|(it, _)| it.steps.is_empty());
    let found = word.and_then(|(word, _)| allowed.into_iter().find(|it| **it == *word.root));
    found.unwrap_or_else(|| {
        let detail = format!("It must be {} or {}.", allowed[0], allowed[1]);
        diagnostics.push(Diagnostic::error(format!("Invalid {name:?} keyword"), detail).at(span));
        allowed[0]
    })
}

/// The errors for arguments that use what may be gone by the time of a deletion.
fn beyond_self(body: &Body) -> impl Iterator<Item = Diagnostic> + use<> {
    let is_at_hand = |it: &Traversal| match (&*it.root, it.attribute(0).map(|name| &**name)) {
        ("self" | "path" | "terraform", _) => true,
        ("count", Some("index")) | ("each", Some("key")) => it.steps.len() == 1,
        _ => false,
    };
    let wrong = arguments(body).filter(move |it| !it.traversals().into_iter().all(is_at_hand));
    wrong.map(|expr| {
        let detail = "A provisioner with when = destroy, and its connection, can use only self, \
                      count.index, each.key, path and terraform.";
        Diagnostic::error("Invalid reference from destroy provisioner", detail)
            .at(&expr.span)
            .hint("Keep the value in the resource, such as in the input of a terraform_data.")
    })
}
