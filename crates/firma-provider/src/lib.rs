//! The provider trait and its implementations. Never retries.
