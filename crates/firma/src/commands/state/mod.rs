//! `firma state`.

mod editing;
mod identities;
mod list;
mod mv;
mod replace_provider;
mod rm;
mod selecting;
mod show;
mod transfer;

pub(super) use self::transfer::read_state_file;
use super::command_table;

command_table! {
    enum State {
        /// List the resource instances in the state
        #[command(alias = "ls")]
        List(list::List),
        /// Print the state
        Pull(transfer::Pull),
        /// Replace the state with a file
        Push(transfer::Push),
        /// Show the attributes of one instance
        Show(show::Show),
        /// List the identities that providers have given to instances
        Identities(identities::Identities),
        /// Give objects other addresses, without touching them
        #[command(alias = "move")]
        Mv(mv::Move),
        /// Forget objects, without destroying them
        #[command(alias = "remove")]
        Rm(rm::Remove),
        /// Hand resources over to another provider
        ReplaceProvider(replace_provider::ReplaceProvider),
    }
}
