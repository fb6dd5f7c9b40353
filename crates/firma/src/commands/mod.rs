//! The commands, one to a file. Each is a struct of arguments that implements [`Execute`].

mod apply;
mod completions;
mod console;
mod doctor;
mod first_init;
mod fmt;
mod force_unlock;
mod forgotten;
mod graph;
mod init;
mod init_backend;
mod installing;
mod journal;
mod login;
mod metadata;
mod misspelling;
mod modules;
mod operation;
mod output;
mod plan;
mod providers;
mod query;
mod refresh;
mod show;
mod state;
mod state_access;
mod table;
mod taint;
mod test;
mod validate;
mod version;
mod workspace;

use self::table::command_table;
pub(crate) use self::table::{Execute, Outcome, Reach};
use self::test::suite::Folder as TestFolder;

command_table! {
    enum Command {
        /// Install the modules and providers that the configuration and its state need
        Init(init::Init),
        /// Tell whether firma can run this folder, and what it would do differently
        Doctor(doctor::Doctor),
        /// Check the configuration, without reading the state or any remote object
        Validate(validate::Validate),
        /// Show the changes that the configuration calls for
        Plan(plan::Plan),
        /// Plan changes and make them, or make those of a saved plan
        Apply(apply::Apply),
        /// Destroy every object in the state
        Destroy(apply::Destroy),
        /// Bring the state up to date with the objects, without asking
        Refresh(refresh::Refresh),
        /// Put an existing object into the state
        Import(refresh::Import),
        /// List existing objects, and write the blocks that would import them
        Query(query::Query),
        /// Show the outputs of the root module
        Output(output::Output),
        /// Show the state, or a saved plan
        Show(show::Show),
        /// Look into the state, or edit it
        #[command(subcommand)]
        State(state::State),
        /// List, select, create or delete workspaces
        #[command(subcommand, alias = "env")]
        Workspace(workspace::Workspace),
        /// Remove the lock that a dead run has left on a remote state
        ForceUnlock(force_unlock::ForceUnlock),
        /// Run the test files of the configuration
        Test(test::Test),
        /// Lay out configuration files in the canonical style
        Fmt(fmt::Fmt),
        /// Evaluate expressions against the configuration and its state
        Console(console::Console),
        /// Draw what depends on what, for Graphviz or Mermaid
        Graph(graph::Graph),
        /// Describe the language, for editors
        #[command(subcommand)]
        Metadata(metadata::Metadata),
        /// Mark an object, so that the next plan replaces it
        Taint(taint::Taint),
        /// Lift that mark, which a failed create also sets
        Untaint(taint::Untaint),
        /// List the writes that are in doubt, or settle one
        Journal(journal::Journal),
        /// Install the modules that the configuration calls
        Get(installing::Get),
        /// Show the tree of modules, with their sources and versions
        Modules(modules::Modules),
        /// Show which providers are needed, lock them, or mirror them
        Providers(providers::Providers),
        /// Get a token for a registry, and keep it
        Login(login::Login),
        /// Forget that token
        Logout(login::Logout),
        /// Have a shell complete commands, options and addresses
        Completions(completions::Completions),
        /// Show the versions of firma and of the locked providers
        Version(version::Version),
    }
}
