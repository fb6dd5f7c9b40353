//! `firma state`.

mod list;

use super::command_table;

command_table! {
    enum State {
        /// List the resource instances in the state
        List(list::List),
    }
}
