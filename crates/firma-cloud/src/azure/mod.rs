//! Microsoft Azure.

mod cloud;
pub mod login;
mod shared_key;
mod token;

pub use cloud::Cloud;
pub use shared_key::SharedKey;
pub use token::{Credentials, Federation, Login, Principal};
