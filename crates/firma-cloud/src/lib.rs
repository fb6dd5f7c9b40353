//! Proving who we are to AWS, Azure and Google Cloud: finding credentials where their own tools
//! do, renewing them, and signing requests.
//!
//! Every call blocks. It never prints or asks, and no error quotes a secret. An error's text is a
//! clause, to be put after a colon.

pub mod arguments;
pub mod aws;
pub mod azure;
pub mod google;

mod answer;
mod lent;
mod renewable;
mod surroundings;

pub use answer::{call, error_code, field, json, refusal, xml_texts};
pub use surroundings::{contents, encode, expand, parse_url, read_text, run};
