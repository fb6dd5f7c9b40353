//! The values that come from outside a test file: options, the environment and `.tfvars` files.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::inputs::{self, Argument, Input, Origin};
use firma_config::{Disk, Files};
use firma_lang::evaluate_constant;
use firma_run::Environment;
use firma_syntax::{Diagnostics, SourceFile, Span, parse_expression};
use firma_value::Value;

type Variables = BTreeMap<Arc<str>, Arc<firma_config::Variable>>;

/// Where values are found. None of them needs to be for a declared variable.
#[derive(Clone)]
pub struct Outside {
    /// The files around the root module.
    pub files: Disk,
    /// The environment variables.
    pub environment: Environment,
    /// The `-var` and `-var-file` options.
    pub arguments: Vec<Argument>,
}

impl Outside {
    /// The values for the test file at `path`. Those beside a file in the test folder win over all.
    pub(crate) fn for_file(&self, path: &str) -> Self {
        let mut own = self.clone();
        if let Some((dir, _)) = path.rsplit_once('/') {
            let names = self.files.list(dir).unwrap_or_default();
            let paths = inputs::automatic(&names).map(|name| format!("{dir}/{name}"));
            own.arguments.extend(paths.map(Argument::VarFile));
        }
        own
    }

    /// The values that are given for `variables`.
    pub fn values(&self, variables: &Variables) -> Result<BTreeMap<Arc<str>, Input>, Diagnostics> {
        let sources = inputs::Sources {
            files: &self.files,
            environment: &self.environment,
            arguments: &self.arguments,
        };
        sources.collect_some(variables)
    }

    /// The value for a name that nothing declares. Text is read as an expression, if it is one.
    pub(crate) fn undeclared(
        &self,
        name: &Arc<str>,
        span: &Span,
    ) -> Result<Option<Value>, Diagnostics> {
        let variable = Arc::new(firma_config::Variable::untyped(name.clone(), span.clone()));
        let input = self
            .values(&[(name.clone(), variable)].into())?
            .remove(name);
        Ok(input.map(|Input { value, origin, .. }| {
            let text = value
                .as_str()
                .filter(|_| !matches!(origin, Origin::File { .. }));
            let expr = text.and_then(|text| parse_expression(&SourceFile::new("", text)).ok());
            expr.and_then(|it| evaluate_constant(&it).ok())
                .unwrap_or(value)
        }))
    }
}
