//! The ways in which a plugin fails, as opposed to the errors that it reports.

use std::env::consts::{ARCH, OS};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use firma_config::address::ProviderSource;

use super::output::Panic;
use crate::Complaint;
use crate::complaint::CUT_OFF;

/// Why a plugin did not come up.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LaunchError {
    #[error("{0}.")]
    Io(#[from] io::Error),
    #[error("The file is not a program. It may be damaged: install it again with \"firma init\".")]
    NotAProgram,
    #[error(
        "It was built for {0}, and this machine runs {OS} on {ARCH}. Install the right build with \
         \"firma init\"."
    )]
    Platform(&'static str),
    #[error("It does not seem to be a provider plugin: in place of a handshake it printed {0:?}.")]
    NotAPlugin(String),
    #[error(
        "It speaks plugin protocol {0}, and firma speaks 5 and 6. Choose a release of the \
         provider that works with Terraform 0.12 or later."
    )]
    Protocol(u32),
    #[error("It asks for {0}, and firma supports only plain gRPC on a Unix socket.")]
    Transport(String),
    #[error("It {} before its handshake.{}", ending(*.status), last_words(.stderr))]
    Exited {
        status: Option<ExitStatus>,
        stderr: String,
    },
    #[error("It gave no handshake within {limit:?}.{}", last_words(.stderr))]
    Silent { limit: Duration, stderr: String },
    #[error("Its socket cannot be reached: {0}.")]
    Unreachable(String),
}

/// Why a call got no answer.
#[derive(Debug)]
pub(crate) enum CallError {
    /// The plugin is older than the call.
    Unimplemented,
    /// The process has ended.
    Exited(Death),
    /// gRPC failed, and the process lives.
    Transport(String),
}

impl CallError {
    /// `told` is whether another call has had the news of an exit already.
    pub(crate) fn complaint(self, source: &ProviderSource, call: &str, told: bool) -> Complaint {
        match self {
            Self::Unimplemented => Complaint::error(
                "Unsupported plugin method",
                format!("Provider {source} does not implement {call}. A newer release may."),
            ),
            Self::Transport(reason) => Complaint::error(
                "Plugin error",
                format!("The call {call} to provider {source} failed: {reason}"),
            ),
            Self::Exited(death) => {
                let (ending, cause) = (ending(death.status), death.cause(told));
                let detail =
                    format!("Provider {source} {ending} and did not answer {call}.{cause}");
                Complaint::error(CUT_OFF, detail)
            }
        }
    }
}

/// How a process ended, unasked.
#[derive(Debug)]
pub(crate) struct Death {
    pub(crate) status: Option<ExitStatus>,
    pub(crate) panic: Option<Panic>,
}

impl Death {
    /// For when another process has taken over.
    pub(crate) fn warning(&self, source: &ProviderSource) -> Complaint {
        let (ending, cause) = (ending(self.status), self.cause(true));
        let detail = format!("Provider {source} {ending}.{cause}");
        Complaint::warning("A provider died and was started again", detail)
    }

    /// For when none will.
    pub(crate) fn last_complaint(&self, source: &ProviderSource, starts: u32) -> Complaint {
        let (ending, cause) = (ending(self.status), self.cause(true));
        let detail = format!(
            "Provider {source} has died {starts} times, and is not started again. The last time, \
             it {ending}.{cause}"
        );
        Complaint::error(CUT_OFF, detail)
    }

    fn cause(&self, briefly: bool) -> String {
        match &self.panic {
            Some(panic) if briefly => format!("\n\n{}", panic.message),
            Some(panic) => format!(
                "\n\n{panic}\n\nThis is a bug in the provider: please report it to its maintainers."
            ),
            None if self.status.and_then(|status| status.signal()) == Some(libc::SIGKILL) => {
                " The machine may have run out of memory.".to_owned()
            }
            None => String::new(),
        }
    }
}

fn ending(status: Option<ExitStatus>) -> String {
    match status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => format!("exited with status {code}"),
        Some((None, Some(signal))) => format!("was killed by signal {signal}"),
        _ => "closed its output".to_owned(),
    }
}

fn last_words(stderr: &str) -> String {
    match stderr {
        "" => String::new(),
        _ => format!(" It last printed:\n\n{stderr}"),
    }
}
