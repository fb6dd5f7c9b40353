//! What can go wrong with a journal.

use std::io;

/// Why a journal cannot be read or written. None of these changes what is stored.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// The storage failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A line that was once complete no longer is.
    #[error("line {line} is damaged: {reason}")]
    Damaged {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it. Never quotes the line, which may hold secrets.
        reason: &'static str,
    },
    /// Another version of firma wrote it.
    #[error("it has format {0}, which this version of firma cannot read")]
    UnknownFormat(u32),
    /// It belongs to another state, or there is no state.
    #[error("it belongs to a state with another lineage, which has been replaced or deleted")]
    OtherLineage,
    /// An earlier write failed, so that appending could put a good line after a torn one.
    #[error("an earlier write to it failed: {0}")]
    Broken(String),
}
