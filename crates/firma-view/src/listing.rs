//! The results of a list block, one to a line.

use firma_config::address::ResourceInstance;
use firma_engine::ListNews;
use unicode_width::UnicodeWidthStr;

use crate::import;
use crate::text::one_line;

/// The lines for `news`, each with its ending. An empty one follows the last result.
pub(crate) fn progress(list: &ResourceInstance, news: ListNews<'_>) -> String {
    let ListNews::Finished(results @ [_, ..]) = news else {
        return String::new();
    };
    let identities = Vec::from_iter(results.iter().map(|it| import::identity(&it.identity)));
    let widest = identities.iter().map(|it| it.width()).max().unwrap_or(0);
    let lines = results.iter().zip(&identities).map(|(result, identity)| {
        let gap = " ".repeat(widest - identity.width());
        format!(
            "{list}   {identity}{gap}   {}\n",
            one_line(&result.display_name)
        )
    });
    lines.collect::<String>() + "\n"
}
