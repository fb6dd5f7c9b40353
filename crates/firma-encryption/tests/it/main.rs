//! Configurations, files and journals, with no server. `tests/backends/` has the key services.

mod files;
mod journal;
mod settings;
mod site;
