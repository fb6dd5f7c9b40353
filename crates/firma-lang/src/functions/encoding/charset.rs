//! Character encodings by their IANA names.

use encoding_rs::Encoding;

pub(super) enum Charset {
    /// Each byte up to this one is the character with the same number.
    Direct {
        last: u8,
    },
    /// Big-endian after a byte order mark when written; as the mark says when read.
    Utf16,
    Utf16Big,
    Utf16Little,
    Other(&'static Encoding),
}

impl Charset {
    /// `encoding_rs` follows browsers, which read ASCII and Latin-1 as Windows-1252 and never write
    /// UTF-16, so those are told apart first.
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        Some(match name.as_str() {
            "us-ascii" | "us" | "csascii" | "ansi_x3.4-1968" | "iso646-us" | "ibm367" | "cp367" => {
                Self::Direct { last: 0x7f }
            }
            "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "iso-ir-100" | "latin1" | "l1"
            | "ibm819" | "cp819" | "csisolatin1" => Self::Direct { last: 0xff },
            "utf-16" | "csutf16" => Self::Utf16,
            "utf-16be" | "csutf16be" => Self::Utf16Big,
            "utf-16le" | "csutf16le" => Self::Utf16Little,
            _ => {
                let encoding = Encoding::for_label(name.as_bytes());
                Self::Other(encoding.filter(|encoding| encoding.output_encoding() == *encoding)?)
            }
        })
    }

    /// Gives nothing if the text has a character that the encoding lacks.
    pub(super) fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let units = text.encode_utf16();
        match self {
            Self::Direct { last } => {
                let byte = |c: char| u8::try_from(c).ok().filter(|byte| byte <= last);
                text.chars().map(byte).collect()
            }
            Self::Utf16 => Self::Utf16Big.encode(&format!("\u{feff}{text}")),
            Self::Utf16Big => Some(units.flat_map(u16::to_be_bytes).collect()),
            Self::Utf16Little => Some(units.flat_map(u16::to_le_bytes).collect()),
            Self::Other(encoding) => {
                let (bytes, _, replaced) = encoding.encode(text);
                (!replaced).then(|| bytes.into_owned())
            }
        }
    }

    /// Gives nothing if the bytes are not valid in the encoding.
    pub(super) fn decode(&self, bytes: &[u8]) -> Option<String> {
        let (encoding, bytes) = match (self, bytes) {
            (Self::Direct { last }, _) => {
                let character = |byte: &u8| (byte <= last).then_some(char::from(*byte));
                return bytes.iter().map(character).collect();
            }
            (Self::Utf16, [0xff, 0xfe, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Self::Utf16, [0xfe, 0xff, rest @ ..]) => (encoding_rs::UTF_16BE, rest),
            (Self::Utf16 | Self::Utf16Big, _) => (encoding_rs::UTF_16BE, bytes),
            (Self::Utf16Little, _) => (encoding_rs::UTF_16LE, bytes),
            (Self::Other(encoding), _) => (*encoding, bytes),
        };
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        Some(text.into_owned())
    }
}
