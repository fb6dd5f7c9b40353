//! The lines of a provider's log which show that the cloud has throttled a request.

use firma_provider::{Log, Pace};

use super::log_entry::LogEntry;
use super::record::TYPE;
use crate::recipe::Pattern;

/// What the plugin SDK logs in place of [`TYPE`] while it reads a data source.
const DATA_TYPE: &str = "tf_data_source_type";

/// A log that tells `pace` of each line that is `throttled`.
pub(crate) fn reporting_to(pace: Pace, throttled: Pattern) -> Log {
    Log::screened(move |line| {
        if throttled.is_match(line) {
            let entry = LogEntry::structured(line);
            pace.note_throttling(entry.and_then(|it| it.field(TYPE).or(it.field(DATA_TYPE))));
        }
    })
}
