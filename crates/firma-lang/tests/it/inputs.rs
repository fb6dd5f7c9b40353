//! The scope that `oracle/inputs.tf` describes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firma_environment::Environment;
use firma_lang::{Evaluator, FunctionSettings, Functions, Scope};
use firma_syntax::{
    Diagnostic, Diagnostics, Expr, SourceFile, Traversal, parse_expression, parse_file,
};
use firma_value::Value;

pub(crate) fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

pub(crate) fn expression(text: &str) -> Expr {
    parse_expression(&SourceFile::new("case", text)).unwrap()
}

/// Values by the first two names of a reference, as a plan sees them.
pub(crate) struct Inputs {
    values: HashMap<(Arc<str>, Arc<str>), Value>,
    functions: Functions,
}

impl Inputs {
    pub(crate) fn new() -> Self {
        let mut inputs = Self {
            values: HashMap::new(),
            functions: Functions::new(FunctionSettings {
                environment: Environment::new(tests_folder().join("oracle"), std::env::vars_os()),
                pure_only: true,
                plan_timestamp: Some("2020-01-02T03:04:05Z".to_owned()),
            }),
        };
        let file = SourceFile::new("inputs.tf", include_str!("../oracle/inputs.tf"));
        let (body, _) = parse_file(&file);
        for block in &body.as_native().unwrap().blocks {
            for attribute in &block.body.as_native().unwrap().attributes {
                let value = inputs.evaluator().evaluate(&attribute.expr).unwrap();
                match &block.labels[..] {
                    [kind, name] => {
                        let output = Value::unknown(value.ty().clone());
                        inputs.set(&kind.text, &name.text, Value::object([("output", output)]));
                    }
                    _ => inputs.set("local", &attribute.name, value),
                }
            }
        }
        inputs
    }

    pub(crate) fn set(&mut self, root: &str, name: &str, value: Value) {
        self.values.insert((root.into(), name.into()), value);
    }

    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new(self, &self.functions)
    }

    pub(crate) fn evaluate(&self, text: &str) -> Result<Value, Diagnostics> {
        let expr = parse_expression(&SourceFile::new("case", text))?;
        self.evaluator().evaluate(&expr)
    }
}

impl Scope for Inputs {
    fn resolve(&self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let name = traversal.attribute(0).cloned().unwrap_or_default();
        match self.values.get(&(traversal.root.clone(), name)) {
            Some(value) => Ok((value.clone(), 1)),
            None => Err(Diagnostic::error("Invalid reference", "").at(&traversal.span)),
        }
    }
}
