//! Whether a file is a program for this machine.
//!
//! Trying it would not tell: the C library hands what the kernel refuses to `/bin/sh`.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::LaunchError;

/// Enough for ELF's `e_machine`, the last field that is read.
const HEADER_BYTES: u64 = 20;

pub(crate) fn check(path: &Path) -> Result<(), LaunchError> {
    let mut header = Vec::new();
    File::open(path)?
        .take(HEADER_BYTES)
        .read_to_end(&mut header)?;
    let platform = match header.as_slice() {
        [b'#', b'!', ..] => return Ok(()),
        [0x7f, b'E', b'L', b'F', ..] if OS == "macos" => "Linux",
        [0x7f, b'E', b'L', b'F', .., low, high] => {
            match elf_machine(u16::from_le_bytes([*low, *high])) {
                Some(machine) if machine != ARCH => machine,
                _ => return Ok(()),
            }
        }
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => match OS {
            "macos" => return Ok(()),
            _ => "macOS",
        },
        [b'M', b'Z', ..] => "Windows",
        _ => return Err(LaunchError::NotAProgram),
    };
    Err(LaunchError::Platform(platform))
}

/// The processors for which providers are published, under Rust's names.
fn elf_machine(code: u16) -> Option<&'static str> {
    match code {
        3 => Some("x86"),
        40 => Some("arm"),
        62 => Some("x86_64"),
        183 => Some("aarch64"),
        _ => None,
    }
}
