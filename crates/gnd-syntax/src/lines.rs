//! Lines and columns without the text they came from.

/// Bytes per word of the `continuations` bitmap.
const WORD: usize = 64;

/// Turns a byte offset into a line and a column. It is far smaller than the text, so it can
/// outlive it.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    starts: Vec<u32>,
    /// For each word of the text that has UTF-8 continuation bytes, in order.
    continuations: Vec<Continuations>,
}

#[derive(Clone, Copy, Debug)]
struct Continuations {
    word: u32,
    /// How many there are in earlier words.
    before: u32,
    bits: u64,
}

impl Lines {
    /// A line ends at LF, CR LF or a lone CR.
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let starts = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
            .map(|at| (at + 1) as u32)
            .collect();
        let mut continuations = Vec::new();
        let mut before = 0u32;
        for (word, chunk) in bytes.chunks(WORD).enumerate().filter(|(_, chunk)| !chunk.is_ascii()) {
            let bits =
                chunk.iter().rfold(0, |bits, byte| bits << 1 | u64::from(byte & 0xC0 == 0x80));
            continuations.push(Continuations { word: word as u32, before, bits });
            before = before.saturating_add(bits.count_ones());
        }
        Self { starts, continuations }
    }

    /// Both count from 1; the column counts characters.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let earlier = self.starts.partition_point(|&start| start <= offset);
        let start = earlier.checked_sub(1).map_or(0, |line| self.starts[line]);
        let characters =
            self.characters_before(offset).saturating_sub(self.characters_before(start));
        ((earlier + 1) as u32, characters.saturating_add(1))
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let (word, bit) = (offset / WORD as u32, offset % WORD as u32);
        let upto = self.continuations.partition_point(|entry| entry.word <= word);
        let Some(last) = self.continuations[..upto].last() else { return offset };
        let mask = if last.word == word { (1 << bit) - 1 } else { u64::MAX };
        offset.saturating_sub(last.before.saturating_add((last.bits & mask).count_ones()))
    }
}
