//! `encryption` blocks.

use std::collections::BTreeMap;

use firma_lang::evaluate_constant;
use firma_syntax::{Attribute, Block, Body, Content, Diagnostic, Diagnostics, Expected, Span};
use firma_value::{Type, Value, convert};

use super::{Decoder, only_block, repeated};
use crate::encryption::{Declared, Settings, Target, without_source};

const ALIAS: &str = "encrypted_metadata_alias";

const ENCRYPTION: Expected<'_> = Expected {
    blocks: &[
        ("key_provider", &["type", "name"]),
        ("method", &["type", "name"]),
        ("state", &[]),
        ("plan", &[]),
        ("remote_state_data_sources", &[]),
    ],
    ..Expected::NOTHING
};

const REMOTES: Expected<'_> = Expected {
    blocks: &[("default", &[]), ("remote_state_data_source", &["name"])],
    ..Expected::NOTHING
};

impl Decoder {
    pub(super) fn encryption(&mut self, block: &Block) {
        let mut found = Diagnostics::new();
        match &self.module.encryption {
            Some(first) => {
                let summary = "Duplicate encryption configuration";
                found.push(repeated(summary, block, &first.span));
            }
            None => self.module.encryption = Some(decode(&block.body, &block.span, &mut found)),
        }
        self.diagnostics.extend(without_source(found));
    }
}

pub(crate) fn decode(body: &Body, span: &Span, diagnostics: &mut Diagnostics) -> Settings {
    let content = body.content(&ENCRYPTION, diagnostics);
    let remote = only(&content, "remote_state_data_sources", diagnostics);
    let remote = remote.map_or_else(Content::default, |it| {
        it.body.content(&REMOTES, diagnostics)
    });
    let mut one = |content, name| Some(target(only(content, name, diagnostics)?, diagnostics));
    let (state, plan) = (one(&content, "state"), one(&content, "plan"));
    let remote_default = one(&remote, "default");
    let remotes = by_name(&remote, "remote_state_data_source", diagnostics).into_iter();
    let remotes = remotes
        .map(|(name, it)| (name, target(it, diagnostics)))
        .collect();
    Settings {
        key_providers: declared(&content, "key_provider", diagnostics),
        methods: declared(&content, "method", diagnostics),
        state,
        plan,
        remote_default,
        remotes,
        span: span.clone(),
    }
}

fn only<'a>(
    content: &'a Content,
    name: &'a str,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Block> {
    only_block(
        content,
        name,
        &format!("Duplicate {name} block"),
        diagnostics,
    )
}

/// The blocks of one type, by their labels with dots between them.
fn by_name<'a>(
    content: &'a Content,
    type_name: &'a str,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<String, &'a Block> {
    let mut all = BTreeMap::new();
    for block in content.blocks_of(type_name) {
        let labels: Vec<_> = block.labels.iter().map(|it| &*it.text).collect();
        if let Some(first) = all.insert(labels.join("."), block) {
            diagnostics.push(repeated(
                &format!("Duplicate {type_name}"),
                block,
                &first.span,
            ));
        }
    }
    all
}

fn declared(
    content: &Content,
    keyword: &str,
    diagnostics: &mut Diagnostics,
) -> BTreeMap<String, Declared> {
    let expected = Expected {
        optional: if keyword == "key_provider" {
            &[ALIAS]
        } else {
            &[]
        },
        ..Expected::NOTHING
    };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let mut all = BTreeMap::new();
    for (name, block) in by_name(content, keyword, diagnostics) {
        if (block.labels.iter()).any(|it| it.text.is_empty() || !it.text.chars().all(is_plain)) {
            let detail = "Its labels may have only ASCII letters, digits, dashes and underscores.";
            let error = Diagnostic::error(format!("Invalid {keyword} name"), detail);
            diagnostics.push(error.at(&block.span));
        }
        let (own, body) = block.body.partial_content(&expected, diagnostics);
        let alias = (own.attribute(ALIAS)).and_then(|it| constant(it, &Type::String, diagnostics));
        let declared = Declared {
            type_name: block.labels[0].text.clone(),
            alias: alias.and_then(|it| it.as_shared_str().filter(|it| !it.is_empty()).cloned()),
            body,
            span: block.span.clone(),
        };
        all.insert(format!("{keyword}.{name}"), declared);
    }
    all
}

fn target(block: &Block, diagnostics: &mut Diagnostics) -> Target {
    let expected = Expected {
        required: &[],
        optional: match &*block.type_name {
            "state" | "plan" => &["method", "enforced"],
            _ => &["method"],
        },
        blocks: &[("fallback", &[])],
    };
    let content = block.body.content(&expected, diagnostics);
    let enforced = content.attribute("enforced");
    let enforced = enforced.and_then(|it| constant(it, &Type::Bool, diagnostics));
    let fallback = only(&content, "fallback", diagnostics);
    Target {
        method: (content.attribute("method")).and_then(|it| diagnostics.take(method(it))),
        fallback: fallback.map(|it| Box::new(target(it, diagnostics))),
        enforced: enforced.and_then(|it| it.as_bool()) == Some(true),
        span: block.span.clone(),
    }
}

fn method(argument: &Attribute) -> Result<String, Diagnostic> {
    let traversal = argument.expr.as_traversal().filter(|it| {
        let has_names = it.attribute(0).and(it.attribute(1)).is_some();
        &*it.root == "method" && it.steps.len() == 2 && has_names
    });
    traversal.map(|it| it.to_string()).ok_or_else(|| {
        let detail = "A method is named as method.TYPE.NAME.";
        Diagnostic::error("Invalid encryption method identifier", detail).at(&argument.expr.span)
    })
}

fn constant(argument: &Attribute, ty: &Type, diagnostics: &mut Diagnostics) -> Option<Value> {
    let value = diagnostics.take(evaluate_constant(&argument.expr))?;
    diagnostics.take(convert(&value, ty).map_err(|reason| {
        let detail = format!("The value of {:?} is not valid: {reason}.", argument.name);
        Diagnostic::error("Incorrect value type", detail).at(&argument.expr.span)
    }))
}
