//! A provider's word that it cannot answer yet.

use firma_config::address::ProviderSource;
use firma_syntax::Diagnostic;

use crate::Complaint;

const SUMMARY: &str = "The provider put off its answer";

/// Why a provider has put off its answer. That is an error to whoever cannot wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deferral {
    /// Some arguments of the block are not known.
    ArgumentsUnknown,
    /// Some of the provider's own are not.
    ProviderUnknown,
    /// Something that the object needs does not exist.
    PrerequisiteAbsent,
    /// It gave no reason.
    Unexplained,
}

impl Deferral {
    const ALL: [Self; 4] = [
        Self::ArgumentsUnknown,
        Self::ProviderUnknown,
        Self::PrerequisiteAbsent,
        Self::Unexplained,
    ];

    /// The reason, as a clause.
    pub fn reason(self) -> &'static str {
        match self {
            Self::ArgumentsUnknown => "some of the arguments are not known",
            Self::ProviderUnknown => "its own configuration is not known",
            Self::PrerequisiteAbsent => "something that the object needs does not exist",
            Self::Unexplained => "it gave no reason",
        }
    }

    /// The error that stands for it in a reply.
    pub fn complaint(self, source: &ProviderSource, type_name: &str) -> Complaint {
        let (source, reason) = (source.short(), self.reason());
        let detail = format!("Provider {source} cannot answer for {type_name} yet: {reason}.");
        Complaint::error(SUMMARY, detail)
    }

    /// The deferral that `error` stands for, if any.
    pub fn told_by(error: &Diagnostic) -> Option<Self> {
        let mut told = (Self::ALL.into_iter()).filter(|it| error.detail.contains(it.reason()));
        (error.summary == SUMMARY).then(|| told.next().unwrap_or(Self::Unexplained))
    }
}
