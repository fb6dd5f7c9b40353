//! Plans and events in words. Never changes anything.
