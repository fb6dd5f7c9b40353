//! HCL as a tree with spans, and diagnostics. Never evaluates.
