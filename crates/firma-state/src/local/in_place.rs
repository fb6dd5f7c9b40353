//! Saving a state in a file that cannot be replaced, such as one that is mounted into a container.
//!
//! The folder around such a file may not outlive a crash, so the file itself holds a whole state at
//! every moment. The new one is first appended, behind a mark. Only then is it written over the old
//! one, and the file cut to its length.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::{FormatError, State};

/// No JSON has this. Terraform, which cannot tell which state is whole, refuses the file.
const MARK: &[u8] = b"\n# A save was cut short here. \"firma plan\" mends this file.\n";

/// The mark lies within one of these, so that it is written whole or not at all.
const SECTOR: usize = 512;

/// A change to the file, which is on stable storage before the next begins.
enum Step<'a> {
    Write(usize, &'a [u8]),
    /// Fills a range with spaces, which leave the JSON before them valid.
    Pad(Range<usize>),
    Cut(usize),
}

pub(super) fn save(path: &Path, content: &[u8]) -> io::Result<()> {
    mend(path)?;
    let length = usize::try_from(fs::metadata(path)?.len()).map_err(io::Error::other)?;
    let saved = take(path, &saving(length, content));
    if saved.is_err() {
        _ = mend(path);
    }
    saved
}

/// Finishes or undoes a save that was cut short, if one was.
pub(super) fn mend(path: &Path) -> io::Result<()> {
    take(path, &mending(&fs::read(path)?))
}

/// Where the state is in a file whose save was cut short. None for any other file.
pub(super) fn whole_part(bytes: &[u8]) -> Option<Range<usize>> {
    let mut sectors = (0..bytes.len()).step_by(SECTOR);
    let mark = sectors.find(|at| bytes[*at..].starts_with(MARK))?;
    let appended = mark + MARK.len()..bytes.len();
    Some(match State::parse(&bytes[appended.clone()]) {
        Ok(Some(_)) | Err(FormatError::Encrypted) => appended,
        _ => 0..mark,
    })
}

fn saving(length: usize, content: &[u8]) -> [Step<'_>; 5] {
    let mark = length.max(content.len()).next_multiple_of(SECTOR);
    [
        Step::Pad(length..mark),
        Step::Write(mark, MARK),
        Step::Write(mark + MARK.len(), content),
        Step::Write(0, content),
        Step::Cut(content.len()),
    ]
}

fn mending(bytes: &[u8]) -> Vec<Step<'_>> {
    match whole_part(bytes) {
        None => Vec::new(),
        Some(old) if old.start == 0 => vec![Step::Cut(old.end)],
        Some(new) => vec![Step::Write(0, &bytes[new.clone()]), Step::Cut(new.len())],
    }
}

fn take(path: &Path, steps: &[Step<'_>]) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    steps.iter().try_for_each(|step| {
        match step {
            Step::Write(at, bytes) => file.write_all_at(bytes, *at as u64),
            Step::Pad(range) => file.write_all_at(&vec![b' '; range.len()], range.start as u64),
            Step::Cut(length) => file.set_len(*length as u64),
        }?;
        file.sync_data()
    })
}

#[cfg(test)]
mod tests {
    use firma_environment::Environment;

    use super::*;
    use crate::{LocalStore, Store};

    fn text(lineage: &str) -> String {
        let lineage = lineage.into();
        let state = State {
            lineage,
            ..State::default()
        };
        state.to_text()
    }

    /// What a crash can leave of `file` during `steps`, in order, if writes end at any sector.
    fn crashes(mut file: Vec<u8>, steps: &[Step<'_>]) -> Vec<Vec<u8>> {
        let mut all = Vec::new();
        for step in steps {
            let (start, bytes) = match step {
                Step::Write(at, bytes) => (*at, bytes.to_vec()),
                Step::Pad(range) => (range.start, vec![b' '; range.len()]),
                Step::Cut(length) => {
                    file.truncate(*length);
                    (0, Vec::new())
                }
            };
            for (at, byte) in (start..).zip(bytes) {
                if at % SECTOR == 0 {
                    all.push(file.clone());
                }
                file.resize(file.len().max(at + 1), 0);
                file[at] = byte;
            }
            all.push(file.clone());
        }
        all
    }

    #[test]
    fn an_encrypted_state_is_known_to_be_whole_without_its_key() {
        let new = br#"{"encrypted_data": "AAAA", "encryption_version": "v0"}"#;
        let file = [&[b' '; SECTOR], MARK, new].concat();
        assert_eq!(&file[whole_part(&file).unwrap()], new);
        assert_eq!(whole_part(&file[..file.len() - 1]), Some(0..SECTOR));
    }

    #[tokio::test]
    async fn a_crash_at_any_point_of_a_save_or_of_its_mending_leaves_a_whole_state() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("terraform.tfstate");
        let (short, long) = (text(&"s".repeat(600)), text(&"l".repeat(1300)));
        for (old, new) in [("", &*short), (&short, &long), (&long, &short)] {
            let mut seen = Vec::new();
            for left in crashes(old.into(), &saving(old.len(), new.as_bytes())) {
                fs::write(&path, &left).unwrap();
                let store = LocalStore::new(&Environment::default(), &path);
                let state = store.read().await.unwrap();
                assert_eq!(fs::read(&path).unwrap(), left, "it wrote with no lock");

                store.lock("OperationTypePlan").await.unwrap();
                assert_eq!(store.read().await.unwrap(), state);
                assert_eq!(State::parse(&fs::read(&path).unwrap()).unwrap(), state);
                store.unlock().await.unwrap();

                for again in crashes(left.clone(), &mending(&left)) {
                    fs::write(&path, again).unwrap();
                    assert_eq!(store.read().await.unwrap(), state);
                }
                seen.push(state.map(|it| it.to_text()).unwrap_or_default());
            }
            seen.dedup();
            assert_eq!(seen, [old, new]);
        }
    }
}
