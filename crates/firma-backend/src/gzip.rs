//! Compression, for the servers whose entries are small.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::arguments::wrong;

/// As much as an answer may hold that is not compressed.
const MOST_BYTES: u64 = 1 << 30;

pub(crate) fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// Fails unless the stream is whole and has its checksum. What follows it is ignored.
pub(crate) fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let (mut decoder, mut bytes) = (GzDecoder::new(packed).take(MOST_BYTES), Vec::new());
    match decoder.read_to_end(&mut bytes) {
        Ok(_) if decoder.limit() == 0 => Err(wrong("it is larger than 1 GiB")),
        Ok(_) => Ok(bytes),
        Err(error) => Err(wrong(format!("its compressed data is damaged ({error})"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_is_cut_or_changed_anywhere_does_not_pass_for_another() {
        let text = b"{\"serial\": 12, \"lineage\": \"abc\"}".repeat(3);
        let packed = pack(&text).unwrap();
        assert_eq!(unpack(&[&packed[..], b"more"].concat()).unwrap(), text);
        for at in 0..packed.len() {
            assert!(unpack(&packed[..at]).is_err(), "{at}");
            let mut changed = packed.clone();
            changed[at] ^= 1;
            assert!(unpack(&changed).ok().is_none_or(|it| it == text), "{at}");
        }
    }
}
