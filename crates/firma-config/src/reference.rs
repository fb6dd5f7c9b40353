//! What the names in an expression refer to.

use std::fmt;
use std::sync::Arc;

use firma_syntax::{Diagnostic, Span, StepKind, Traversal};

use crate::address::{InstanceKey, Mode, Resource};
use crate::{Config, Module};

/// The start of a traversal, understood.
#[derive(Clone, Debug)]
pub struct Reference {
    /// What it names.
    pub subject: Subject,
    /// The text that names it.
    pub span: Span,
    /// How many of the traversal's steps name the subject: 1 for `var.a.b`, `aws_vpc.a[0].id` and
    /// `module.a.b`, 2 for `data.aws_ami.a`, 0 for `self.id`. Keys and outputs are not counted.
    pub used: usize,
}

/// What a [`Reference`] can name. Displays without key or output.
#[derive(Clone, Debug, PartialEq, Eq, Hash, derive_more::Display)]
pub enum Subject {
    /// `var.NAME`
    #[display("var.{_0}")]
    Variable(Arc<str>),
    /// `local.NAME`
    #[display("local.{_0}")]
    Local(Arc<str>),
    /// `TYPE.NAME`, `data.TYPE.NAME`, `ephemeral.TYPE.NAME` or `list.TYPE.NAME`
    #[display("{resource}")]
    Resource {
        /// Which.
        resource: Resource,
        /// The literal key that follows, if one does.
        key: Option<InstanceKey>,
    },
    /// `module.NAME`
    #[display("module.{call}")]
    Module {
        /// The name of the call.
        call: Arc<str>,
        /// The literal key that follows, if one does.
        key: Option<InstanceKey>,
        /// The attribute that follows the name and key. For a call with `for_each` and no `key`,
        /// that is an instance's key instead.
        output: Option<Arc<str>>,
    },
    /// `count.index`
    #[display("count.index")]
    CountIndex,
    /// `each.key`
    #[display("each.key")]
    EachKey,
    /// `each.value`
    #[display("each.value")]
    EachValue,
    /// `path.module`
    #[display("path.module")]
    PathModule,
    /// `path.root`
    #[display("path.root")]
    PathRoot,
    /// `path.cwd`
    #[display("path.cwd")]
    PathCwd,
    /// `terraform.workspace`
    #[display("terraform.workspace")]
    Workspace,
    /// `terraform.applying`
    #[display("terraform.applying")]
    Applying,
    /// `self`
    #[display("self")]
    SelfObject,
    /// `caller`
    #[display("caller")]
    Caller,
}

impl Reference {
    /// Reads the start of `traversal`. Whether that is declared is for [`Self::check`].
    pub fn parse(traversal: &Traversal) -> Result<Self, Diagnostic> {
        let (subject, used) = match &*traversal.root {
            "self" => (Subject::SelfObject, 0),
            "caller" => (Subject::Caller, 0),
            "var" => (Subject::Variable(name(traversal, 0, "var.NAME")?), 1),
            "local" => (Subject::Local(name(traversal, 0, "local.NAME")?), 1),
            "module" => (module(traversal)?, 1),
            "data" => (long_resource(traversal, Mode::Data, "data.TYPE.NAME")?, 2),
            "resource" => (
                long_resource(traversal, Mode::Managed, "resource.TYPE.NAME")?,
                2,
            ),
            "count" | "each" | "path" | "terraform" | "tofu" => (fixed(traversal)?, 1),
            "ephemeral" => (
                long_resource(traversal, Mode::Ephemeral, "ephemeral.TYPE.NAME")?,
                2,
            ),
            "list" => (long_resource(traversal, Mode::List, "list.TYPE.NAME")?, 2),
            "action" => {
                let detail = "An action has no value, and only an action_trigger can name it.";
                return Err(Diagnostic::error("Invalid reference", detail).at(&traversal.span));
            }
            _ => (managed_resource(traversal)?, 1),
        };
        Ok(Self {
            subject,
            span: traversal.span_through(used),
            used,
        })
    }

    /// Checks that the module at `config` declares the variable, local, resource or call.
    pub fn check(&self, config: &Config) -> Result<(), Diagnostic> {
        self.check_in(&config.module)
    }

    pub(crate) fn check_in(&self, module: &Module) -> Result<(), Diagnostic> {
        let (kind, declared) = match &self.subject {
            Subject::Variable(name) if !module.variables.contains_key(name) => (
                "input variable",
                candidates("var.", module.variables.keys()),
            ),
            Subject::Local(name) if !module.locals.contains_key(name) => {
                ("local value", candidates("local.", module.locals.keys()))
            }
            Subject::Resource { resource, .. } if !module.resources.contains_key(resource) => {
                ("resource", candidates("", module.resources.keys()))
            }
            Subject::Module { call, .. } if !module.calls.contains_key(call) => {
                ("module", candidates("module.", module.calls.keys()))
            }
            _ => return Ok(()),
        };
        let place = if &*module.dir == "." {
            "The root module".to_owned()
        } else {
            format!("The module in {}", module.dir)
        };
        let wanted = self.subject.to_string();
        let detail = format!("{place} does not declare {wanted}.");
        let error = Diagnostic::error(format!("Reference to undeclared {kind}"), detail);
        let error = error.at(&self.span);
        Err(match self.under_another_word(module) {
            Some(meant) => error.hint(format!("Did you mean \"{meant}\"?")),
            None => (error.hint("Declare it, or correct the name.")).suggesting(&wanted, declared),
        })
    }

    /// What is declared with this name, if only the word before the name is wrong: `locals.a` for
    /// `local.a`, or a data source without its `data`.
    fn under_another_word(&self, module: &Module) -> Option<Subject> {
        let variable = |name| module.variables.get_key_value(name);
        let variable = |name| variable(name).map(|(name, _)| Subject::Variable(name.clone()));
        let local = |name| module.locals.get_key_value(name);
        let local = |name| local(name).map(|(name, _)| Subject::Local(name.clone()));
        let resource = match &self.subject {
            Subject::Variable(name) => return local(name),
            Subject::Local(name) => return variable(name),
            Subject::Resource { resource, .. } => resource,
            _ => return None,
        };
        let (word, name) = (&*resource.type_name, &resource.name);
        let resembles = |meant| word == meant || firma_syntax::suggest(word, [meant]).is_some();
        let modes = [Mode::Managed, Mode::Data, Mode::Ephemeral, Mode::List].into_iter();
        let mut twins = modes.map(|mode| Resource::new(mode, word, name.clone()));
        if let Some(resource) = twins.find(|it| module.resources.contains_key(it)) {
            Some(Subject::Resource {
                resource,
                key: None,
            })
        } else if resembles("var") || resembles("variable") {
            variable(name)
        } else if resembles("local") {
            local(name)
        } else {
            (resembles("module") && module.calls.contains_key(name)).then(|| Subject::Module {
                call: name.clone(),
                key: None,
                output: None,
            })
        }
    }
}

/// The names to suggest from. A generated module with thousands of them gets no suggestions: it
/// can have as many mistakes, and each would be compared with every name.
fn candidates(prefix: &str, names: impl ExactSizeIterator<Item: fmt::Display>) -> Vec<String> {
    const MOST: usize = 1000;
    if names.len() > MOST {
        return Vec::new();
    }
    names.map(|name| format!("{prefix}{name}")).collect()
}

fn name(traversal: &Traversal, index: usize, form: &str) -> Result<Arc<str>, Diagnostic> {
    traversal.attribute(index).cloned().ok_or_else(|| {
        let detail = format!(
            "{:?} has no value as a whole, and cannot be indexed.",
            traversal.root
        );
        Diagnostic::error("Invalid reference", detail)
            .at(&traversal.span)
            .hint(format!("Write {form}."))
    })
}

fn key(traversal: &Traversal, index: usize) -> Option<InstanceKey> {
    match &traversal.steps.get(index)?.kind {
        StepKind::Attribute(_) => None,
        StepKind::Index(number) => number.parse().ok().map(InstanceKey::Int),
        StepKind::Key(key) => Some(InstanceKey::Str(key.clone())),
    }
}

fn module(traversal: &Traversal) -> Result<Subject, Diagnostic> {
    let call = name(traversal, 0, "module.NAME")?;
    let key = key(traversal, 1);
    let output = traversal.attribute(1 + usize::from(key.is_some())).cloned();
    Ok(Subject::Module { call, key, output })
}

fn long_resource(traversal: &Traversal, mode: Mode, form: &str) -> Result<Subject, Diagnostic> {
    let resource = Resource::new(mode, name(traversal, 0, form)?, name(traversal, 1, form)?);
    Ok(Subject::Resource {
        resource,
        key: key(traversal, 2),
    })
}

fn managed_resource(traversal: &Traversal) -> Result<Subject, Diagnostic> {
    let root = &traversal.root;
    let Some(name) = traversal.attribute(0) else {
        let detail =
            format!("Nothing here is named {root:?}, and a resource is written TYPE.NAME.");
        return Err(Diagnostic::error("Invalid reference", detail)
            .at(&traversal.span)
            .hint(format!(
                "For a string write \"{root}\" in quotes; for a variable, var.{root}."
            )));
    };
    let resource = Resource::new(Mode::Managed, root.clone(), name.clone());
    Ok(Subject::Resource {
        resource,
        key: key(traversal, 1),
    })
}

/// The objects whose attributes the language fixes.
fn fixed(traversal: &Traversal) -> Result<Subject, Diagnostic> {
    let root = &*traversal.root;
    let forms = match root {
        "count" => "count.index",
        "each" => "each.key or each.value",
        "path" => "path.module, path.root or path.cwd",
        _ => "terraform.workspace or terraform.applying",
    };
    match (root, &*name(traversal, 0, forms)?) {
        ("count", "index") => Ok(Subject::CountIndex),
        ("each", "key") => Ok(Subject::EachKey),
        ("each", "value") => Ok(Subject::EachValue),
        ("path", "module") => Ok(Subject::PathModule),
        ("path", "root") => Ok(Subject::PathRoot),
        ("path", "cwd") => Ok(Subject::PathCwd),
        ("terraform" | "tofu", "workspace") => Ok(Subject::Workspace),
        ("terraform" | "tofu", "applying") => Ok(Subject::Applying),
        (_, attribute) => {
            let detail = format!("{root:?} has no attribute named {attribute:?}.");
            Err(
                Diagnostic::error(format!("Invalid {root:?} attribute"), detail)
                    .at(&traversal.span_through(1))
                    .hint(format!("Write {forms}.")),
            )
        }
    }
}
