//! The lines of a journal: a CRC-32 in hex, a space, and JSON.
//!
//! The first line is the header. Each later one is the array of records that one append made
//! durable, so a crash can tear only the last line.

use serde::de::DeserializeOwned;

use crate::JournalError;
use crate::record::{Header, Record};

/// Format 1 is the same, without some optional fields.
pub(crate) const FORMAT: u32 = 2;

/// One line around `json`.
pub(crate) fn line(mut json: Vec<u8>) -> Vec<u8> {
    // Stored attributes keep the layout of the state file. JSON has line breaks only as spacing.
    json.retain(|byte| !matches!(byte, b'\n' | b'\r'));
    let mut line = format!("{:08x} ", crc32fast::hash(&json)).into_bytes();
    line.append(&mut json);
    line.push(b'\n');
    line
}

/// Records that wait for the same append.
#[derive(Default)]
pub(crate) struct Batch(Vec<u8>);

impl Batch {
    pub(crate) fn push(&mut self, record: &Record) -> Result<(), JournalError> {
        let json = serde_json::to_vec(record).map_err(std::io::Error::from)?;
        self.0.push(if self.0.is_empty() { b'[' } else { b',' });
        self.0.extend(json);
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its line; nothing if it has no records.
    pub(crate) fn into_line(mut self) -> Vec<u8> {
        if self.0.is_empty() {
            return Vec::new();
        }
        self.0.push(b']');
        line(self.0)
    }
}

/// The first line of a journal.
pub(crate) fn header_line(header: &Header) -> Result<Vec<u8>, JournalError> {
    Ok(line(
        serde_json::to_vec(header).map_err(std::io::Error::from)?,
    ))
}

/// A journal's header, and the lines after it. It is written by replacement, and so is never torn.
pub(crate) fn header(bytes: &[u8]) -> Result<(Header, &[u8]), JournalError> {
    let first = bytes.split_inclusive(|&byte| byte == b'\n').next();
    let (first, rest) = bytes.split_at(first.map_or(0, <[u8]>::len));
    Ok((decode(first, 1)?, rest))
}

/// What a stored journal holds.
pub(crate) struct Contents {
    pub(crate) header: Header,
    pub(crate) records: Vec<Record>,
}

/// Reads a journal, less a torn tail.
pub(crate) fn parse(bytes: &[u8]) -> Result<Contents, JournalError> {
    let (header, rest) = header(bytes)?;
    let mut lines = rest
        .split_inclusive(|&byte| byte == b'\n')
        .zip(2..)
        .peekable();
    if !(1..=FORMAT).contains(&header.firma_journal) {
        return Err(JournalError::UnknownFormat(header.firma_journal));
    }
    let mut records = Vec::new();
    while let Some((line, number)) = lines.next() {
        match decode::<Vec<Record>>(line, number) {
            Ok(batch) => records.extend(batch),
            Err(_) if lines.peek().is_none() && is_torn(line) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(Contents { header, records })
}

/// An append that was cut short lacks its end, or has zeros where a block never reached the disk.
pub fn is_torn(line: &[u8]) -> bool {
    !line.ends_with(b"\n") || line.contains(&0)
}

/// The JSON of one line, checked against its checksum.
pub(crate) fn decode<T: DeserializeOwned>(line: &[u8], number: usize) -> Result<T, JournalError> {
    let damaged = |reason| JournalError::Damaged {
        line: number,
        reason,
    };
    let (checksum, json) = (line.trim_ascii_end())
        .split_at_checked("00000000 ".len())
        .ok_or_else(|| damaged("it is too short"))?;
    if checksum != format!("{:08x} ", crc32fast::hash(json)).as_bytes() {
        return Err(damaged("its checksum does not match"));
    }
    serde_json::from_slice(json).map_err(|_| damaged("it is not a list of known records"))
}
