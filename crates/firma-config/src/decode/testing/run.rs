//! `run` blocks.

use std::sync::Arc;

use firma_syntax::{Block, Content, Diagnostic, Diagnostics, Expected, Expr};

use super::super::{call, constant, meta, moved};
use super::{choice, mock, single, variables};
use crate::address::{Mode, ResourceInstance};
use crate::testing::{ExpectedFailure, RunModule, RunOptions, TestRun};

const RUN: Expected<'_> = Expected {
    required: &[],
    optional: &[
        "command",
        "providers",
        "expect_failures",
        "state_key",
        "parallel",
    ],
    blocks: &[
        ("plan_options", &[]),
        ("variables", &[]),
        ("module", &[]),
        ("assert", &[]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
    ],
};

/// Decodes a run of the file at `path`.
pub(super) fn decode(path: &str, block: &Block, diagnostics: &mut Diagnostics) -> TestRun {
    let name = meta::label(block, 0, "run block", diagnostics);
    let content = block.body.content(&RUN, diagnostics);
    constant::optional_bool(&content, "parallel", diagnostics);
    let module = single(&content, "module", diagnostics);
    let module = module.and_then(|it| self::module(key(path, &name), it, diagnostics));
    let (module, source) = module.unzip();
    let options = single(&content, "plan_options", diagnostics);
    let providers = content.attribute("providers");
    let providers = providers.map(|it| call::passed_providers(&it.expr, diagnostics));
    let expected = meta::list(&content, "expect_failures", diagnostics).iter();
    let expected = expected
        .filter_map(|it| expected_failure(it, diagnostics))
        .collect();
    let state_key = constant::optional_string(&content, "state_key", diagnostics);
    TestRun {
        name,
        applies: choice(&content, "command", ["apply", "plan"], diagnostics) != Some(true),
        options: options
            .map(|it| plan_options(it, diagnostics))
            .unwrap_or_default(),
        variables: variables(&content, diagnostics),
        module,
        state_key: state_key.or(source).unwrap_or_default(),
        providers: providers.unwrap_or_default(),
        overrides: mock::overrides(&content, false, diagnostics),
        expected,
        asserts: meta::conditions(&content, "assert", diagnostics),
        span: block.span.clone(),
    }
}

/// Terraform's name for the module, so that either tool finds what the other has installed.
fn key(path: &str, run: &str) -> String {
    let stem = path.strip_suffix(".tftest.hcl").unwrap_or(path);
    format!("test.{}.{run}", stem.replace('/', "."))
}

/// The module, and the text of its source.
fn module(
    key: String,
    block: &Block,
    diagnostics: &mut Diagnostics,
) -> Option<(RunModule, Arc<str>)> {
    let expected = Expected {
        required: &["source"],
        optional: &["version"],
        blocks: &[],
    };
    let content = block.body.content(&expected, diagnostics);
    constant::optional_string(&content, "version", diagnostics);
    let text = constant::optional_string(&content, "source", diagnostics)?;
    let module = RunModule {
        key,
        source: content.attribute("source")?.expr.clone(),
        version: content.attribute("version").map(|it| it.expr.clone()),
    };
    Some((module, text))
}

fn plan_options(block: &Block, diagnostics: &mut Diagnostics) -> RunOptions {
    let expected = Expected {
        optional: &["mode", "refresh", "replace", "target"],
        ..Expected::NOTHING
    };
    let content = block.body.content(&expected, diagnostics);
    let targets = meta::list(&content, "target", diagnostics).iter();
    let options = RunOptions {
        targets: targets
            .filter_map(|it| moved::endpoint(it, diagnostics))
            .collect(),
        refresh_only: choice(&content, "mode", ["normal", "refresh-only"], diagnostics)
            == Some(true),
        skips_refresh: constant::optional_bool(&content, "refresh", diagnostics) == Some(false),
        replace: replacements(&content, diagnostics),
    };
    if options.refresh_only && (options.skips_refresh || !options.replace.is_empty()) {
        let detail = "A refresh-only plan always refreshes, and replaces nothing.";
        diagnostics.push(Diagnostic::error("Incompatible plan options", detail).at(&block.span));
    }
    options
}

fn replacements(content: &Content, diagnostics: &mut Diagnostics) -> Vec<ResourceInstance> {
    let elements = meta::list(content, "replace", diagnostics);
    let read = |expr: &Expr| {
        let instance = moved::endpoint(expr, diagnostics)?.into_instance();
        diagnostics.take(
            instance
                .filter(|it| it.resource.mode == Mode::Managed)
                .ok_or_else(|| {
                    let detail = "Only an instance of a managed resource can be replaced.";
                    Diagnostic::error("Invalid address", detail).at(&expr.span)
                }),
        )
    };
    elements.iter().filter_map(read).collect()
}

/// `var.a`, `output.b` and `check.c` have the shape of a resource's address.
fn expected_failure(expr: &Expr, diagnostics: &mut Diagnostics) -> Option<ExpectedFailure> {
    let mut traversal = meta::traversal(expr, "var.name or aws_vpc.main", diagnostics)?;
    let named = match &*traversal.root {
        "var" | "output" | "check" => traversal
            .attribute(0)
            .map(|name| (format!("{}.{name}", traversal.root), None)),
        "local" | "module" | "run" | "path" | "terraform" => None,
        _ => {
            // An attribute may follow the address.
            let mut found = None;
            while found.is_none() && !traversal.steps.is_empty() {
                found = traversal.to_string().parse::<ResourceInstance>().ok();
                traversal.steps.pop();
            }
            found.map(|it| (it.resource.to_string(), it.key))
        }
    };
    let (block, key) = diagnostics.take(named.ok_or_else(|| {
        let detail = "Only variables, outputs, checks and resources have conditions that can fail.";
        Diagnostic::error("Invalid `expect_failures` reference", detail).at(&expr.span)
    }))?;
    let span = expr.span.clone();
    Some(ExpectedFailure { block, key, span })
}
