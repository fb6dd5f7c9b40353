//! Sends the spans of a run to an OpenTelemetry collector, as the `OTEL_*` variables say.
//! Never prints, never quotes a header, and never fails a run or makes it wait while it works.

mod context;
mod exporter;
mod otlp;
mod settings;
mod tracer;
mod variables;

pub use tracer::Tracer;
