//! The providers that an engine has started, and the secrets that they must not be heard to repeat.

mod pool;
mod secrets;
mod server;
mod test_hooks;

pub(crate) use pool::Providers;
pub use pool::Schemas;
pub(crate) use secrets::{Redactor, SharedSecrets};
pub(crate) use server::{Server, Servers, placed};
pub use test_hooks::TestHooks;
