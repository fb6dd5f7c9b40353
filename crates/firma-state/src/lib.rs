//! State format 4 and its stores. Never evaluates.
