//! Finds and installs providers. Never runs what it fetched.
