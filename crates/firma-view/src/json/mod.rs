//! Plans, states and events for programs, in Terraform's documented formats.

mod actions;
mod answers;
mod checks;
mod configuration;
pub(crate) mod document;
mod events;
mod functions;
mod hooks;
mod listing;
mod module;
mod names;
mod notices;
mod plan;
mod state;
mod testing;
mod values;
mod waiting;

pub use answers::{instance, resource_address, workspace_list, workspaces};
pub use configuration::configuration;
pub use events::{
    changes, closing_outputs, completion, diagnostics, init_output, log, planned, round_completion,
    version,
};
pub use functions::functions;
pub use hooks::Hooks;
pub use module::module;
pub use plan::plan;
pub use state::state;
pub use testing::{test_abstract, test_news, test_summary};
