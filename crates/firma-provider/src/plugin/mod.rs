//! Providers that are programs of their own, and speak gRPC.
//!
//! From the top down: `provider` turns calls into messages, `session` finds them a process that is
//! fit for them, `succession` starts one when it is needed, `connection` carries the messages, and
//! `process` owns the child.

mod approvals;
mod cache;
mod codec;
mod connection;
mod description;
mod environment;
mod error;
mod executable;
mod functions;
mod grpc;
mod handshake;
mod listing;
mod manual;
mod output;
mod process;
mod provider;
mod said;
mod session;
mod spawn;
mod stderr;
mod succession;
mod tenancy;
mod transient;
mod upgrade;
mod wire;
mod write;

pub(crate) use manual::sparse;
pub(crate) use provider::Plugin;
pub(crate) use session::{Installed, Program};
