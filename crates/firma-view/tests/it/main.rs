//! What users read. Plans of real providers are compared with Terraform's in `tests/differential`.

mod diagnostics;
mod outputs;
mod progress;

use firma_view::Style;

const COLOR: Style = Style {
    color: true,
    ..Style::PLAIN
};
