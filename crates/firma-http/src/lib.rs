//! One blocking HTTP client, for registries, downloads and remote state.
//! Never prints, never sends a request's headers to another origin than the one that it names,
//! and never puts a URL's password or query in an error.

mod client;
mod connector;
mod error;
mod proxy;
mod request;
mod response;
mod retry;
mod tls;

pub use client::{Client, Options};
pub use error::{Error, ErrorKind, redact};
pub use request::Request;
pub use response::Response;
pub use retry::Retry;
pub use tls::{Identity, Tls};
pub use url::{self, Url};
