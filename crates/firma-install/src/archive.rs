//! Unpacking archives, none of which can write outside its folder.
//!
//! Links are made last, so nothing is ever written through one.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use tar::EntryType;
use zip::ZipArchive;

use crate::files;

/// The most that one archive may hold, packed or not.
pub(crate) const MAX_BYTES: u64 = 4 << 30;
pub(crate) const MAX_ENTRIES: usize = 100_000;
const MAX_LINK_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Zip,
    Tar,
    TarGzip,
    TarBzip2,
    TarXz,
}

const EXTENSIONS: [(&str, Format); 9] = [
    ("zip", Format::Zip),
    ("tar", Format::Tar),
    ("tar.gz", Format::TarGzip),
    ("tgz", Format::TarGzip),
    ("tar.bz2", Format::TarBzip2),
    ("tar.tbz2", Format::TarBzip2),
    ("tbz2", Format::TarBzip2),
    ("tar.xz", Format::TarXz),
    ("txz", Format::TarXz),
];

impl Format {
    /// The format that a file's name announces.
    pub(crate) fn of_file(name: &str) -> Option<Self> {
        let has = |extension| {
            name.strip_suffix(extension)
                .is_some_and(|s| s.ends_with('.'))
        };
        let found = EXTENSIONS.iter().find(|(extension, _)| has(extension));
        found.map(|(_, format)| *format)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    Refused,
    /// Those that lead to something in the archive are kept.
    Within,
}

/// Unpacks `archive` into `folder`, which must be new.
pub(crate) fn unpack(
    archive: &Path,
    format: Format,
    folder: &Path,
    links: Links,
) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = BufReader::new(File::open(archive)?);
    let mut target = Target {
        folder,
        links: (links == Links::Within).then(Vec::new),
        entries: 0,
        room: MAX_BYTES,
    };
    match format {
        Format::Zip => unzip(file, &mut target)?,
        Format::Tar => untar(file, &mut target)?,
        Format::TarGzip => untar(flate2::bufread::MultiGzDecoder::new(file), &mut target)?,
        Format::TarBzip2 => untar(bzip2::bufread::MultiBzDecoder::new(file), &mut target)?,
        Format::TarXz => {
            let mut plain = Bounded(tempfile::tempfile_in(folder)?, MAX_BYTES);
            lzma_rs::xz_decompress(&mut file, &mut plain).map_err(io::Error::other)?;
            plain.0.rewind()?;
            untar(BufReader::new(plain.0), &mut target)?;
        }
    }
    target.make_links()
}

fn unzip(file: BufReader<File>, target: &mut Target<'_>) -> io::Result<()> {
    let mut archive = ZipArchive::new(file)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = PathBuf::from(entry.name());
        if entry.is_symlink() {
            let mut to = String::new();
            (&mut entry).take(MAX_LINK_BYTES).read_to_string(&mut to)?;
            target.link(&name, Path::new(&to))?;
        } else if entry.is_dir() {
            fs::create_dir_all(target.admit(&name)?)?;
        } else {
            let mode = entry.unix_mode().unwrap_or(0o755);
            target.file(&name, mode, entry.size(), &mut entry)?;
        }
    }
    Ok(())
}

fn untar(stream: impl Read, target: &mut Target<'_>) -> io::Result<()> {
    let mut archive = tar::Archive::new(stream.take(MAX_BYTES));
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        let to = entry.link_name()?.unwrap_or_default().into_owned();
        let mode = entry.header().mode().unwrap_or(0o644);
        match entry.header().entry_type() {
            EntryType::XGlobalHeader => {}
            EntryType::Directory => fs::create_dir_all(target.admit(&name)?)?,
            EntryType::Symlink => target.link(&name, &to)?,
            EntryType::Link => {
                let mut original = File::open(target.admit(&to)?)?;
                target.file(&name, mode, original.metadata()?.len(), &mut original)?;
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                target.file(&name, mode, entry.size(), &mut entry)?;
            }
            _ => return Err(refusal(&name, "is not a file, a folder or a link")),
        }
    }
    // The compression's own checksum comes after the last entry.
    let mut rest = archive.into_inner();
    io::copy(&mut rest, &mut io::sink())?;
    match rest.limit() {
        0 => Err(too_large()),
        _ => Ok(()),
    }
}

struct Target<'a> {
    folder: &'a Path,
    /// The name and target of each link to make, unless links are refused.
    links: Option<Vec<(PathBuf, PathBuf)>>,
    entries: usize,
    room: u64,
}

impl Target<'_> {
    /// The path for an entry, whose parent then exists.
    fn admit(&mut self, name: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            let reason = format!("it has more than {MAX_ENTRIES} entries");
            return Err(io::Error::other(reason));
        }
        let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !name.components().all(is_plain) {
            return Err(escapes(name));
        }
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(self.folder))?;
        Ok(path)
    }

    fn file(&mut self, name: &Path, mode: u32, size: u64, data: &mut dyn Read) -> io::Result<()> {
        let path = self.admit(name)?;
        self.room = self.room.checked_sub(size).ok_or_else(too_large)?;
        files::if_present(fs::remove_file(&path))?;
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode & 0o777 | 0o600)
            .open(path)?;
        // Reading past the stated size reaches the end, where a zip entry's CRC is checked.
        if io::copy(&mut data.take(size + 1), &mut file)? != size {
            return Err(refusal(name, "is not of the size that it states"));
        }
        Ok(())
    }

    fn link(&mut self, name: &Path, to: &Path) -> io::Result<()> {
        self.admit(name)?;
        let links = self.links.as_mut().filter(|_| to.is_relative());
        let links = links.ok_or_else(|| escapes(name))?;
        links.push((name.to_owned(), to.to_owned()));
        Ok(())
    }

    /// A link that leads nowhere is left out, since what it names could come to exist.
    fn make_links(self) -> io::Result<()> {
        let (folder, links) = (self.folder.canonicalize()?, self.links.unwrap_or_default());
        for (name, to) in &links {
            symlink(to, folder.join(name))?;
        }
        for (name, _) in &links {
            match folder.join(name).canonicalize() {
                Ok(real) if real.starts_with(&folder) => {}
                Ok(_) => return Err(escapes(name)),
                Err(_) => fs::remove_file(folder.join(name))?,
            }
        }
        Ok(())
    }
}

/// A file that takes only so many bytes more.
struct Bounded(File, u64);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.1.checked_sub(bytes.len() as u64);
        self.1 = room.ok_or_else(too_large)?;
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn too_large() -> io::Error {
    io::Error::other(format!("it holds more than {} GiB", MAX_BYTES >> 30))
}

fn escapes(name: &Path) -> io::Error {
    refusal(name, "could lead outside the package")
}

fn refusal(name: &Path, what: &str) -> io::Error {
    io::Error::other(format!("its entry {name:?} {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compression_is_read_and_a_cut_archive_is_refused() {
        let mut tar = tar::Builder::new(Vec::new());
        let mut header = tar::Header::new_gnu();
        header.set_size(4);
        tar.append_data(&mut header, "./é/main.tf", &b"text"[..])
            .unwrap();
        let tar = tar.into_inner().unwrap();
        let (mut gzip, mut bzip2, mut xz) = (Vec::new(), Vec::new(), Vec::new());
        flate2::read::GzEncoder::new(&*tar, Default::default())
            .read_to_end(&mut gzip)
            .unwrap();
        bzip2::read::BzEncoder::new(&*tar, Default::default())
            .read_to_end(&mut bzip2)
            .unwrap();
        lzma_rs::xz_compress(&mut &*tar, &mut xz).unwrap();
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in [("a.tgz", gzip), ("a.tar.bz2", bzip2), ("a.tar.xz", xz)] {
            let (archive, format) = (folder.path().join(name), Format::of_file(name).unwrap());
            let target = folder.path().join(format!("{name}.out"));
            fs::write(&archive, &bytes).unwrap();
            unpack(&archive, format, &target, Links::Within).unwrap();
            assert_eq!(fs::read(target.join("é/main.tf")).unwrap(), b"text");
            fs::write(&archive, &bytes[..bytes.len() - 4]).unwrap();
            unpack(&archive, format, &target.join("cut"), Links::Within).unwrap_err();
        }
    }
}
