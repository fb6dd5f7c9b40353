//! What users read.

mod diagnostics;
mod events;
mod outputs;
mod plans;
mod progress;
mod timeline;

use firma_view::Style;

const COLOR: Style = Style {
    color: true,
    ..Style::PLAIN
};
