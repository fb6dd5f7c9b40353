//! The lines of a provisioner, for people.

use firma_config::ProvisionerKind;
use firma_engine::ProvisionerNews;

use crate::text::printable;
use crate::{Paint, Style};

/// The line for `news` of the object `subject`, with its ending, if there is one.
pub(crate) fn line(
    subject: &str,
    kind: ProvisionerKind,
    news: ProvisionerNews<'_>,
    style: Style,
) -> Option<String> {
    let bold = |text: String| [style.reset(), &style.paint(Paint::Bold, &text)].concat();
    let line = match news {
        ProvisionerNews::Started => bold(format!("{subject}: Provisioning with '{kind}'...")),
        ProvisionerNews::Output(text) => {
            let text = as_text(text.trim_end(), style);
            format!("{} {text}", bold(format!("{subject} ({kind}):")))
        }
        ProvisionerNews::Excused => bold(format!(
            "{subject}: Provisioning with '{kind}' failed; going on, as on_failure says"
        )),
        ProvisionerNews::Finished | ProvisionerNews::Failed => return None,
    };
    Some(line + "\n")
}

/// A command's output with no control sequence but its colours, and those only if `style` has any.
fn as_text(output: &str, style: Style) -> String {
    let (mut shown, mut rest, mut is_coloured) = (String::new(), output, false);
    while let Some((before, after)) = rest.split_once("\x1b[") {
        shown += &printable(before);
        let end = after
            .find(|c| !matches!(c, ' '..='?'))
            .unwrap_or(after.len());
        let (parameters, mut tail) = (&after[..end], after[end..].chars());
        let is_colour = tail.next() == Some('m')
            && parameters
                .chars()
                .all(|c| matches!(c, '0'..='9' | ';' | ':'));
        if is_colour && !style.reset().is_empty() {
            shown += &format!("\x1b[{parameters}m");
            is_coloured = true;
        }
        rest = tail.as_str();
    }
    shown + &printable(rest) + if is_coloured { style.reset() } else { "" }
}
