//! `firma state`.

mod list;
mod transfer;

pub(super) use self::transfer::read_state_file;
use super::command_table;

command_table! {
    enum State {
        /// List the resource instances in the state
        List(list::List),
        /// Print the state
        Pull(transfer::Pull),
        /// Replace the state with a file
        Push(transfer::Push),
    }
}
