//! Intents and outcomes on stable storage. Never decides what to do about them.
