//! What test files declare. Every `span` here is that of a block's header, unless it says otherwise.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Attribute, Diagnostic, Diagnostics, Expr, Span};

use crate::address::{InstanceKey, Mode, ResourceInstance, Target};
use crate::decode::testing::read_file;
use crate::files::{Endings, join, with_endings};
use crate::{Condition, Files, LocalProvider, PassedProvider, ProviderBlock, Variable};

/// The folder that is searched for test files besides the root module's, unless another is named.
pub const DEFAULT_FOLDER: &str = "tests";

const ENDINGS: Endings = [
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
];

/// One test file.
#[derive(Debug, Default)]
pub struct TestFile {
    /// Its path from the root module's folder.
    pub path: Arc<str>,
    /// The `variable` blocks, for values that come from outside.
    pub declared: BTreeMap<Arc<str>, Arc<Variable>>,
    /// The entries of its `variables` block.
    pub variables: BTreeMap<Arc<str>, Attribute>,
    /// The `provider` and `mock_provider` blocks.
    pub providers: BTreeMap<LocalProvider, TestProvider>,
    /// The overrides for all of its runs.
    pub overrides: Vec<Override>,
    /// The `run` blocks, in order.
    pub runs: Vec<TestRun>,
}

/// A provider configuration that a test file brings.
#[derive(Debug)]
pub enum TestProvider {
    /// A `provider` block.
    Real(ProviderBlock),
    /// A `mock_provider` block.
    Mock(Mock),
}

/// A `mock_provider` block, with what the files in its `source` add.
#[derive(Debug, Default)]
pub struct Mock {
    /// The `mock_resource` and `mock_data` blocks, by type.
    pub defaults: BTreeMap<(Mode, Arc<str>), Canned>,
    /// The overrides for the resources of this provider.
    pub overrides: Vec<Override>,
}

/// Values that stand for what a provider or a module would compute.
#[derive(Debug)]
pub struct Canned {
    /// The `defaults`, `values` or `outputs`.
    pub expr: Option<Expr>,
    /// Whether a plan knows them already.
    pub during_plan: bool,
}

/// An `override_resource`, `override_data` or `override_module` block.
#[derive(Debug)]
pub struct Override {
    /// What it stands in for.
    pub target: Target,
    /// With what.
    pub canned: Canned,
    /// Where its `target` is.
    pub span: Span,
}

/// A `run` block.
#[derive(Debug)]
pub struct TestRun {
    /// The label.
    pub name: Arc<str>,
    /// Whether its plan is applied.
    pub applies: bool,
    /// Its `plan_options`.
    pub options: RunOptions,
    /// The entries of its `variables` block.
    pub variables: BTreeMap<Arc<str>, Attribute>,
    /// The module to run in place of the root module.
    pub module: Option<RunModule>,
    /// Which state it works on. The root module's has the empty key.
    pub state_key: Arc<str>,
    /// Its `providers` map. With none, it gets all providers of the file.
    pub providers: Vec<PassedProvider>,
    /// The overrides for this run alone.
    pub overrides: Vec<Override>,
    /// Its `expect_failures`.
    pub expected: Vec<ExpectedFailure>,
    /// Its `assert` blocks.
    pub asserts: Vec<Condition>,
    /// Where it is.
    pub span: Span,
}

/// A `plan_options` block.
#[derive(Debug, Default)]
pub struct RunOptions {
    /// Whether `mode` is `refresh-only`.
    pub refresh_only: bool,
    /// Whether `refresh` is false.
    pub skips_refresh: bool,
    /// Its `replace`.
    pub replace: Vec<ResourceInstance>,
    /// Its `target`.
    pub targets: Vec<Target>,
}

/// The `module` block of a run.
#[derive(Debug)]
pub struct RunModule {
    /// The name under which it is installed: `test`, the file's path, and the run's name.
    pub key: String,
    /// Its `source`.
    pub source: Expr,
    /// Its `version`.
    pub version: Option<Expr>,
}

/// One element of `expect_failures`.
#[derive(Debug)]
pub struct ExpectedFailure {
    /// A block of the module under test, such as `var.a`, `check.b` or `aws_vpc.c`.
    pub block: String,
    /// The one instance that is meant, if only one is.
    pub key: Option<InstanceKey>,
    /// The element.
    pub span: Span,
}

/// The paths of the test files in the root module's folder and in `folder`, in order.
pub fn find(files: &dyn Files, folder: &str, diagnostics: &mut Diagnostics) -> Vec<String> {
    let folder = join(".", folder);
    let mut paths = Vec::new();
    for dir in [".", &folder] {
        match files.list(dir) {
            Ok(names) => paths.extend(with_endings(&names, ENDINGS).map(|name| join(dir, name))),
            Err(_) if dir == DEFAULT_FOLDER => {}
            Err(error) => {
                let detail = format!("Cannot read the folder {dir}: {error}.");
                diagnostics.push(Diagnostic::warning("Test directory does not exist", detail));
            }
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

impl TestFile {
    /// Reads the file at `path`, and the mock data that it names. `None` means that it has errors.
    pub fn read(files: &dyn Files, path: &str, diagnostics: &mut Diagnostics) -> Option<Self> {
        let mut found = Diagnostics::new();
        let file = read_file(files, path, &mut found).filter(|_| !found.has_errors());
        diagnostics.extend(found);
        file
    }

    /// The providers that `run` gives to its module, by the names that they have there.
    pub fn providers_for<'a>(
        &'a self,
        run: &'a TestRun,
    ) -> Result<Vec<(&'a LocalProvider, &'a TestProvider)>, Diagnostic> {
        if run.providers.is_empty() {
            return Ok(self.providers.iter().collect());
        }
        let pass = |passed: &'a PassedProvider| {
            let name = &passed.in_parent.local;
            let provider = self.providers.get(name).ok_or_else(|| {
                let detail = "The test file has no provider or mock_provider block of this name.";
                Diagnostic::error(format!("Missing provider definition for {name}"), detail)
                    .at(&passed.in_parent.span)
            })?;
            Ok((&passed.in_child.local, provider))
        };
        run.providers.iter().map(pass).collect()
    }
}
