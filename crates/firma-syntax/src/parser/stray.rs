//! Errors for text that is no token, with a guess at what was meant.

use crate::Diagnostic;
use crate::source::not_utf8;

pub(super) fn character(text: &str) -> Diagnostic {
    let (summary, hint) = match text {
        "\0" => return not_utf8("The text holds a zero byte, as UTF-16 does.".to_owned()),
        "<<" => {
            return Diagnostic::error("Invalid heredoc", "This \"<<\" does not open a heredoc.")
                .hint(
                    "Write <<EOT or <<-EOT, with nothing after it on the line, not even spaces.",
                );
        }
        "'" | "`" | "“" | "”" | "‘" | "’" | "„" => (
            "Invalid character",
            "Put strings in straight double quotes: \"text\".",
        ),
        ";" => (
            "Invalid character",
            "Put each argument on a line of its own.",
        ),
        "$" => (
            "Invalid character",
            "\"${...}\" is only for use inside strings. Elsewhere write the expression alone.",
        ),
        "\r" => (
            "Invalid character",
            "Save the file with LF or CRLF line endings.",
        ),
        "&" | "|" | "^" | "~" => (
            "Unsupported operator",
            "There are no bitwise operators. The logical ones are &&, || and !.",
        ),
        _ if text.trim().is_empty() => ("Invalid character", "Replace it with an ordinary space."),
        _ => (
            "Invalid character",
            "Remove it, or put the text in double quotes.",
        ),
    };
    let detail = format!("The character {text:?} has no meaning outside a string.");
    Diagnostic::error(summary, detail).hint(hint)
}

pub(super) fn unclosed_comment() -> Diagnostic {
    Diagnostic::error(
        "Unclosed comment",
        "This comment runs to the end of the file.",
    )
    .hint("End it with \"*/\".")
}
