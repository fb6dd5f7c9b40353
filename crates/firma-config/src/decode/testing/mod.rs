//! Turns a test file into a [`TestFile`].

mod mock;
mod run;

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{
    Attribute, Block, Body, Content, Diagnostic, Diagnostics, Expected, Expr, parse_file,
};

use super::{constant, declare, only_block, provider, variable};
use crate::Files;
use crate::files::read_source;
use crate::testing::{TestFile, TestProvider};

const FILE: Expected<'_> = Expected {
    blocks: &[
        ("test", &[]),
        ("variable", &["name"]),
        ("variables", &[]),
        ("provider", &["name"]),
        ("mock_provider", &["name"]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
        ("run", &["name"]),
    ],
    ..Expected::NOTHING
};

pub(crate) fn read_file(
    files: &dyn Files,
    path: &str,
    diagnostics: &mut Diagnostics,
) -> Option<TestFile> {
    let content = parse(files, path, diagnostics)?.content(&FILE, diagnostics);
    if let Some(block) = single(&content, "test", diagnostics) {
        let expected = Expected {
            optional: &["parallel"],
            ..Expected::NOTHING
        };
        let settings = block.body.content(&expected, diagnostics);
        constant::optional_bool(&settings, "parallel", diagnostics);
    }
    let mut file = TestFile {
        path: path.into(),
        variables: variables(&content, diagnostics),
        overrides: mock::overrides(&content, false, diagnostics),
        ..TestFile::default()
    };
    for block in &content.blocks {
        match &*block.type_name {
            "variable" => add_variable(&mut file, block, diagnostics),
            "provider" | "mock_provider" => add_provider(&mut file, files, block, diagnostics),
            "run" => add_run(&mut file, block, diagnostics),
            _ => {}
        }
    }
    Some(file)
}

fn add_variable(file: &mut TestFile, block: &Block, diagnostics: &mut Diagnostics) {
    let found = variable::decode(block, diagnostics);
    if let Some(entry) = file.variables.get(&found.name) {
        let detail = format!("{:?} already gets a value at {}.", found.name, entry.span);
        let error = Diagnostic::error("Duplicate \"variable\" block names", detail);
        diagnostics.push(error.at(&block.span));
    }
    declare(
        &mut file.declared,
        found.name.clone(),
        found.into(),
        diagnostics,
    );
}

fn add_provider(
    file: &mut TestFile,
    files: &dyn Files,
    block: &Block,
    diagnostics: &mut Diagnostics,
) {
    let found = match &*block.type_name {
        "provider" => provider::decode(block, diagnostics)
            .map(|it| (it.local.clone(), TestProvider::Real(it))),
        _ => mock::provider(files, block, diagnostics)
            .map(|(name, it)| (name, TestProvider::Mock(it))),
    };
    if let Some((name, found)) = found
        && file.providers.insert(name.clone(), found).is_some()
    {
        let detail = format!("This file already has a provider or a mock named {name}.");
        let error = Diagnostic::error("Duplicate provider block", detail).at(&block.span);
        diagnostics.push(error.hint("Give one of the two an alias."));
    }
}

fn add_run(file: &mut TestFile, block: &Block, diagnostics: &mut Diagnostics) {
    let found = run::decode(&file.path, block, diagnostics);
    if let Some(first) = file.runs.iter().find(|it| it.name == found.name) {
        let detail = format!("There is already a run of this name at {}.", first.span);
        diagnostics
            .push(Diagnostic::error("Duplicate \"run\" block names", detail).at(&block.span));
    }
    file.runs.push(found);
}

/// The body of a file that has no error of syntax.
fn parse(files: &dyn Files, path: &str, diagnostics: &mut Diagnostics) -> Option<Body> {
    let source = diagnostics.take(read_source(files, path, "Failed to read file"))?;
    let (body, problems) = parse_file(&source);
    diagnostics.take(problems.into_result(body))
}

/// The block of a kind of which there may be only one.
fn single<'a>(
    content: &'a Content,
    kind: &'a str,
    diagnostics: &mut Diagnostics,
) -> Option<&'a Block> {
    only_block(
        content,
        kind,
        &format!("Multiple {kind:?} blocks"),
        diagnostics,
    )
}

fn variables(content: &Content, diagnostics: &mut Diagnostics) -> BTreeMap<Arc<str>, Attribute> {
    let block = single(content, "variables", diagnostics);
    let entries = block.map(|it| it.body.just_attributes(diagnostics));
    let entries = entries.into_iter().flatten();
    entries.map(|it| (it.name.clone(), it)).collect()
}

/// Whether the argument `name` is the second of two keywords, if it is set and valid.
fn choice(
    content: &Content,
    name: &str,
    [usual, other]: [&str; 2],
    diagnostics: &mut Diagnostics,
) -> Option<bool> {
    let expr: &Expr = &content.attribute(name)?.expr;
    let keyword = expr
        .as_keyword()
        .filter(|it| [usual, other].contains(&&**it));
    diagnostics.take(keyword.map(|it| &*it == other).ok_or_else(|| {
        let detail = format!("It must be {usual} or {other}, without quotes.");
        Diagnostic::error(format!("Invalid {name:?} keyword"), detail).at(&expr.span)
    }))
}
