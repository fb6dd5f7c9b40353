//! What a command is, and the macro that makes a table of commands.

use firma_syntax::Diagnostics;

use crate::arguments::Showing;
use crate::context::Context;

/// How a command ended that went on to its end.
pub(crate) enum Outcome {
    Done,
    /// Only for `plan -detailed-exitcode`.
    HasChanges,
    /// An exit code of the command's own, which holds even if there were errors.
    Code(u8),
}

/// How far a command goes, which decides what a signal does to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// A signal simply ends the program.
    Files,
    /// It starts providers, which must be stopped, or takes a lock that would outlive it.
    Providers,
    /// It sends writes to providers, so it runs in a child that outlives the command.
    Writes,
}

/// Implemented by the arguments of each command.
pub(crate) trait Execute {
    fn reach(&self) -> Reach {
        Reach::Files
    }

    /// Whether standard output is a stream of JSON events.
    fn streams_events(&self) -> bool {
        false
    }

    fn showing(&self) -> Showing {
        Showing::default()
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome>;
}

/// Declares clap's enum of subcommands, and hands each method of [`Execute`] on to the variant.
macro_rules! command_table {
    (
        $(#[$about:meta])*
        enum $table:ident { $($(#[$help:meta])* $name:ident($arguments:ty),)* }
    ) => {
        $(#[$about])*
        #[derive(Debug, clap::Subcommand)]
        pub(crate) enum $table {
            $($(#[$help])* $name($arguments),)*
        }

        impl $crate::commands::Execute for $table {
            fn reach(&self) -> $crate::commands::Reach {
                match self {
                    $(Self::$name(command) => $crate::commands::Execute::reach(command),)*
                }
            }

            fn streams_events(&self) -> bool {
                match self {
                    $(Self::$name(command) => $crate::commands::Execute::streams_events(command),)*
                }
            }

            fn showing(&self) -> $crate::arguments::Showing {
                match self {
                    $(Self::$name(command) => $crate::commands::Execute::showing(command),)*
                }
            }

            async fn execute(
                self,
                context: &$crate::context::Context,
                diagnostics: &mut firma_syntax::Diagnostics,
            ) -> Option<$crate::commands::Outcome> {
                match self {
                    $(Self::$name(command) => {
                        $crate::commands::Execute::execute(command, context, diagnostics).await
                    })*
                }
            }
        }
    };
}

pub(super) use command_table;
