//! From a path to decoded text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::{Fault, Source, Span, SyntaxError};

/// The size of file from which a second thread saves more than it costs.
pub(crate) const WORTH_A_THREAD: usize = 4 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {name}: {cause}")]
    Io { name: String, cause: io::Error },
    #[error("{name} is larger than the size limit of {limit} bytes")]
    TooLarge { name: String, limit: u64 },
}

/// Reads a file, or standard input for `-`, and stops as soon as it is known to be too large.
pub fn read_file(path: &Path, max_bytes: u64) -> Result<Vec<u8>, ReadError> {
    let name = || path.display().to_string();
    let unreadable = |cause| ReadError::Io { name: name(), cause };
    let too_large = || ReadError::TooLarge { name: name(), limit: max_bytes };
    let mut bytes = Vec::new();
    let enough = max_bytes.saturating_add(1);
    if path == Path::new("-") {
        io::stdin().lock().take(enough).read_to_end(&mut bytes).map_err(unreadable)?;
    } else {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        if size > max_bytes {
            return Err(too_large());
        }
        bytes.try_reserve_exact(size as usize).map_err(|error| unreadable(error.into()))?;
        #[cfg(unix)]
        if size >= WORTH_A_THREAD as u64 {
            // The reservation has shown that the memory is there.
            drop(bytes);
            bytes = read_halves(&file, size as usize).map_err(unreadable)?;
        }
        file.take(enough - bytes.len() as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if bytes.len() as u64 > max_bytes { Err(too_large()) } else { Ok(bytes) }
}

/// Reads the first `size` bytes on two threads. Most of the time goes in first touching the memory.
#[cfg(unix)]
fn read_halves(mut file: &File, size: usize) -> io::Result<Vec<u8>> {
    use std::io::Seek;
    use std::os::unix::fs::FileExt;

    let mut bytes = vec![0; size];
    let (front, back) = bytes.split_at_mut(size / 2);
    let middle = front.len() as u64;
    let both = std::thread::scope(|scope| {
        let other =
            std::thread::Builder::new().spawn_scoped(scope, || file.read_exact_at(back, middle));
        file.read_exact_at(front, 0).is_ok()
            && other.is_ok_and(|other| matches!(other.join(), Ok(Ok(()))))
    });
    // Whatever went wrong, an ordinary read from the start will overcome it or report it.
    bytes.truncate(if both { size } else { 0 });
    file.seek(io::SeekFrom::Start(bytes.len() as u64))?;
    Ok(bytes)
}

/// UTF-8 with or without a byte-order mark, or UTF-16 with one.
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Arc<Source>, SyntaxError> {
    decode_text(name, bytes).map(|text| Source::new(name, text))
}

/// [`decode`], for a caller that wants the text alone.
pub fn decode_text(name: &str, mut bytes: Vec<u8>) -> Result<String, SyntaxError> {
    let after = |before: String, fault| {
        let end = Span::at(before.len());
        SyntaxError::at(fault, &Source::new(name, before), end)
    };
    let text = match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, ..] | [0, _, ..] | [_, 0, ..] => {
            return Err(after(String::new(), Fault::WideEncoding));
        }
        [0xFF, 0xFE, rest @ ..] => {
            utf16(rest, u16::from_le_bytes).map_err(|before| after(before, Fault::BadUtf16))?
        }
        [0xFE, 0xFF, rest @ ..] => {
            utf16(rest, u16::from_be_bytes).map_err(|before| after(before, Fault::BadUtf16))?
        }
        _ => {
            if bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(..3);
            }
            String::from_utf8(bytes).map_err(|error| {
                let (good, bad) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let fault = match (error.utf8_error().error_len(), bad) {
                    (Some(_), [byte, ..]) => Fault::NotUtf8(*byte),
                    _ => Fault::Truncated("a character"),
                };
                after(String::from_utf8_lossy(good).into_owned(), fault)
            })?
        }
    };
    // Spans are 32 bits wide.
    if text.len() >= u32::MAX as usize {
        return Err(after(String::new(), Fault::TooLong));
    }
    Ok(text)
}

/// The text, or as much of it as comes before a fault.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(pairs.iter().map(|pair| unit(*pair))) {
        match decoded {
            Ok(character) => text.push(character),
            Err(_) => return Err(text),
        }
    }
    if odd.is_empty() { Ok(text) } else { Err(text) }
}
