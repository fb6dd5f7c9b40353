//! `provider` blocks, the entries of `required_providers`, and references to providers.

use std::collections::HashMap;
use std::sync::Arc;

use firma_syntax::{
    AccessorKind, Attribute, Block, Diagnostic, Diagnostics, Expected, Expr, ExprKind, ObjectItem,
    Span, StepKind,
};

use super::{constant, escape, meta};
use crate::address::ProviderSource;
use crate::{
    Constraints, LocalProvider, Module, ProviderBlock, ProviderReference, RequiredProvider,
};

const RESERVED: &[&str] = &["count", "depends_on", "source"];

pub(super) fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Option<ProviderBlock> {
    let label = &block.labels[0];
    diagnostics.take(check_local_name(&label.text, &label.span))?;
    let (reserved, body) = block.body.partial_content(
        &Expected {
            optional: RESERVED,
            ..Expected::NOTHING
        },
        diagnostics,
    );
    diagnostics.extend(reserved.attributes.iter().map(reserved_argument));
    let expected = Expected {
        optional: &["alias", "version", "for_each"],
        ..Expected::NOTHING
    };
    let (content, body) = body.partial_content(&expected, diagnostics);
    let alias = constant::optional_string(&content, "alias", diagnostics);
    if let Some(alias) = &alias {
        meta::check_name("provider alias", alias, &block.span, diagnostics);
    }
    if let (None, Some(for_each)) = (&alias, content.attribute("for_each")) {
        let detail = "A default configuration is chosen without a key, so there is only one.";
        let error = Diagnostic::error("Alias required when using \"for_each\"", detail);
        diagnostics.push(error.at(&for_each.name_span));
    }
    let version = content.attribute("version");
    let version = version.and_then(|argument| legacy_version(argument, diagnostics));
    Some(ProviderBlock {
        local: LocalProvider {
            name: label.text.clone(),
            alias,
        },
        repetition: meta::repetition(&content, diagnostics),
        version: version.unwrap_or_default(),
        body: escape::unescape(&body, diagnostics),
        span: block.span.clone(),
    })
}

fn reserved_argument(argument: &Attribute) -> Diagnostic {
    let detail = format!("A provider block cannot have {:?}.", argument.name);
    let hint = match &*argument.name {
        "source" => "Move it to this provider's entry in required_providers.",
        _ => "Remove it.",
    };
    Diagnostic::error("Reserved argument name in provider block", detail)
        .at(&argument.name_span)
        .hint(hint)
}

fn legacy_version(argument: &Attribute, diagnostics: &mut Diagnostics) -> Option<Constraints> {
    let summary = "Version constraints inside provider configuration blocks are deprecated";
    diagnostics.push(
        Diagnostic::warning(summary, "The constraint still counts.")
            .at(&argument.expr.span)
            .hint("Move it to this provider's entry in required_providers."),
    );
    diagnostics.take(version(&argument.expr))
}

fn version(expr: &Expr) -> Result<Constraints, Diagnostics> {
    constant::constraints("version", expr, str::parse)
}

pub(super) fn check_local_name(name: &str, span: &Span) -> Result<(), Diagnostic> {
    if ProviderSource::is_valid_part(name) && name == name.to_lowercase() {
        return Ok(());
    }
    Err(Diagnostic::error(
        "Invalid provider local name",
        format!("{name:?} cannot name a provider."),
    )
    .at(span)
    .hint("Use lower-case letters and digits, joined by single dashes."))
}

/// Reads a [`reference`] that may end in a key: `aws.regional[each.key]`.
pub(super) fn selection(
    written: &Expr,
    diagnostics: &mut Diagnostics,
) -> Option<ProviderReference> {
    let Some((name, key)) = split_key(written) else {
        return reference(written, diagnostics);
    };
    Some(ProviderReference {
        key: Some(key),
        span: written.span.clone(),
        ..reference(&name, diagnostics)?
    })
}

fn split_key(expr: &Expr) -> Option<(Expr, Expr)> {
    match expr.kind() {
        ExprKind::JsonString(string) => split_key(&string.expression().ok()?),
        ExprKind::Access { source, accessor } => match &accessor.kind {
            AccessorKind::Index(key) => Some((source.clone(), key.clone())),
            _ => None,
        },
        ExprKind::Traversal(traversal) => {
            let mut name = traversal.clone();
            let last = name.steps.pop()?;
            let key = match last.kind {
                StepKind::Key(text) => ExprKind::String(text),
                StepKind::Index(number) => ExprKind::Number(number),
                StepKind::Attribute(_) => return None,
            };
            let name = Expr::new(ExprKind::Traversal(name), expr.span.clone());
            Some((name, Expr::new(key, last.span)))
        }
        _ => None,
    }
}

/// Reads `aws` or `aws.west`.
pub(super) fn reference(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<ProviderReference> {
    let traversal = meta::traversal(expr, "aws or aws.west", diagnostics)?;
    let alias = traversal.attribute(0).cloned();
    if traversal.steps.len() > usize::from(alias.is_some()) {
        let detail = "A provider configuration is written NAME or NAME.ALIAS.";
        let error = Diagnostic::error("Invalid provider configuration reference", detail);
        diagnostics.push(error.at(&expr.span));
        return None;
    }
    diagnostics.take(check_local_name(&traversal.root, &expr.span))?;
    let local = LocalProvider {
        name: traversal.root,
        alias,
    };
    Some(ProviderReference {
        local,
        key: None,
        span: expr.span.clone(),
    })
}

/// Reads one entry of `required_providers`: an object, or only a version as in Terraform 0.12.
pub(super) fn requirement(entry: &Attribute, diagnostics: &mut Diagnostics) -> RequiredProvider {
    diagnostics.take(check_local_name(&entry.name, &entry.name_span));
    let mut required = RequiredProvider {
        source: ProviderSource::implied(&entry.name),
        version: Constraints::default(),
        configuration_aliases: Vec::new(),
        span: entry.span.clone(),
    };
    let Some(items) = entry.expr.as_map() else {
        required.version = diagnostics.take(version(&entry.expr)).unwrap_or_default();
        return required;
    };
    for ObjectItem { key, value } in items {
        match key.as_str().map_or("", |key| key) {
            "source" => {
                required.source = diagnostics.take(source(value)).unwrap_or(required.source)
            }
            "version" => required.version = diagnostics.take(version(value)).unwrap_or_default(),
            "configuration_aliases" => {
                required.configuration_aliases = aliases(&entry.name, value, diagnostics);
            }
            other => {
                let detail = "An entry can have source, version and configuration_aliases.";
                diagnostics.push(
                    Diagnostic::error("Invalid required_providers object", detail)
                        .at(&key.span)
                        .hint("The provider's own settings belong in a provider block.")
                        .suggesting(other, ["source", "version", "configuration_aliases"]),
                );
            }
        }
    }
    required
}

fn source(expr: &Expr) -> Result<ProviderSource, Diagnostics> {
    let invalid =
        |detail| Diagnostic::error("Invalid provider source string", detail).at(&expr.span);
    let text = constant::string("source", expr)?;
    let source: ProviderSource = text.parse().map_err(|error| invalid(format!("{error}.")))?;
    if let Some(name) = source.name.strip_prefix("terraform-provider-") {
        let detail = "A source names the provider, not its repository.".to_owned();
        return Err(invalid(detail)
            .hint(format!("Write \"{}/{name}\".", source.namespace))
            .into());
    }
    Ok(source.canonical())
}

fn aliases(name: &str, expr: &Expr, diagnostics: &mut Diagnostics) -> Vec<Arc<str>> {
    let invalid = |expr: &Expr| {
        let detail = format!("This must be a list of the form [{name}.ALIAS, ...].");
        Diagnostic::error("Invalid configuration_aliases value", detail).at(&expr.span)
    };
    let elements = diagnostics.take(expr.as_list().ok_or_else(|| invalid(expr)));
    let mut aliases = Vec::new();
    for element in elements.unwrap_or_default() {
        match reference(element, diagnostics) {
            Some(found) if &*found.local.name == name => aliases.extend(found.local.alias),
            Some(_) => diagnostics.push(invalid(element)),
            None => {}
        }
    }
    aliases
}

/// Two local names may mean one provider, but its configurations must still differ in alias.
pub(super) fn check_distinct(module: &Module, diagnostics: &mut Diagnostics) {
    let mut seen = HashMap::new();
    for (local, block) in &module.providers {
        let source = module.provider_source(&local.name);
        if let Some(first) = seen.insert((source.clone(), &local.alias), block) {
            let detail = format!(
                "{} is already configured at {}.",
                source.short(),
                first.span
            );
            diagnostics.push(
                Diagnostic::error("Duplicate provider configuration", detail)
                    .at(&block.span)
                    .hint("Remove one of the two, or give it an alias of its own."),
            );
        }
    }
}
