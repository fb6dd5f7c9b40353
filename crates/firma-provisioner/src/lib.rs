//! The provisioners `local-exec`, `file` and `remote-exec`: their arguments, and running one.
//!
//! It never decides whether one is due, and never starts a command a second time. Values come with
//! their marks, and what is sensitive or ephemeral reaches neither the output nor an error.

mod arguments;
mod connection;
mod local;
mod output;
mod remote;
mod request;
mod source;
mod ssh;

use async_trait::async_trait;
use firma_config::ProvisionerKind;
use firma_environment::Environment;
use firma_syntax::Diagnostic;

use crate::output::Output;
pub use connection::{connection_schema, refuse_unsupported};
pub use request::{Request, schema};

/// Whoever waits for a provisioner.
#[async_trait(?Send)]
pub trait Watcher {
    /// Takes one line of output, without its ending.
    fn hear(&self, line: &str);

    /// Resolves once nothing new should be started. A command that is running goes on to its end;
    /// dropping the provisioner's future is what ends it.
    async fn interrupted(&self);
}

/// Runs provisioners.
#[async_trait(?Send)]
pub trait Runner {
    /// Runs one, whose values are all known, to its end.
    async fn run(&self, request: Request<'_>, watcher: &dyn Watcher) -> Result<(), Diagnostic>;
}

/// Runs them on this machine and from it.
pub struct Provisioners {
    environment: Environment,
}

impl Provisioners {
    /// Local commands get the variables of `environment`, and relative paths start at its folder.
    pub fn new(environment: Environment) -> Self {
        Self { environment }
    }
}

#[async_trait(?Send)]
impl Runner for Provisioners {
    async fn run(&self, request: Request<'_>, watcher: &dyn Watcher) -> Result<(), Diagnostic> {
        request.validate()?;
        let output = Output::new(watcher, request.config.deep_marks());
        let environment = &self.environment;
        let result = match request.kind {
            ProvisionerKind::LocalExec => {
                return local::execute(request, environment, &output).await;
            }
            ProvisionerKind::RemoteExec => remote::execute(request, environment, &output).await,
            ProvisionerKind::File => remote::copy(request, environment, &output).await,
        };
        result.map_err(|detail| request.failure(detail))
    }
}
