//! Expressions, templates, functions and decoding. Knows nothing of resources.
