//! A gzip writer whose bytes are those of Terraform's `base64gzip`.
//!
//! Any valid stream would decompress to the same text, but the result is compared with the state:
//! it is usually a server's user data, where one different byte replaces the server. Compression
//! crates choose other matches, codes and block ends than Go's library does at its default level,
//! so this makes Go's choices within the format of RFC 1951 and RFC 1952.

mod block;
mod huffman;
mod matches;

use block::BitWriter;
use matches::{Token, Tokens};

/// No name, no time, and an unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
const TOKENS_PER_BLOCK: usize = 1 << 14;

pub(super) fn compress(input: &[u8]) -> Vec<u8> {
    let mut writer = BitWriter::after(&HEADER);
    let mut tokens = Tokens::new(input);
    let mut start = 0;
    while start < input.len() {
        let block: Vec<Token> = tokens.by_ref().take(TOKENS_PER_BLOCK).collect();
        let end = start + block.iter().map(|token| token.length()).sum::<usize>();
        let in_window = start >= tokens.window_start();
        writer.smallest_block(&block, in_window.then(|| &input[start..end]));
        start = end;
    }
    // Terraform flushes and then closes, and each leaves an empty block.
    writer.stored_block(&[], false);
    writer.stored_block(&[], true);
    let mut output = writer.into_bytes();
    output.extend(crc32fast::hash(input).to_le_bytes());
    output.extend((input.len() as u32).to_le_bytes());
    output
}
