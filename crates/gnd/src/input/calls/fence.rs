//! Finds the one Markdown code fence of a reply.

use gnd_syntax::Span;

#[derive(Debug, thiserror::Error)]
pub(super) enum BadFence {
    #[error(
        "the code fence is never closed, so the reply may be truncated; end it with a line of its own"
    )]
    Unclosed(Span),
    #[error("the reply has more than one code fence; put all the calls in one")]
    Several(Span),
}

impl BadFence {
    pub(super) fn span(&self) -> Span {
        let (Self::Unclosed(span) | Self::Several(span)) = self;
        *span
    }
}

/// The run of backticks or tildes that makes a line a fence, and what follows it.
fn marker(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let run = &line[..line.len() - rest.len()];
    (run.len() >= 3).then_some((run, rest))
}

/// The inside of the fence, or `None` if there is no fence.
pub(super) fn find(text: &str) -> Result<Option<Span>, BadFence> {
    let mut lines = text.split_inclusive(['\n', '\r']).scan(0, |start, line| {
        let span = Span::new(*start, *start + line.len());
        *start += line.len();
        Some((line, span))
    });
    let Some(((run, info), opening)) = lines.find_map(|(line, span)| Some((marker(line)?, span)))
    else {
        return Ok(None);
    };
    let closes =
        |line| marker(line).is_some_and(|(other, rest)| other.starts_with(run) && rest.is_empty());
    let (_, closing) = lines.find(|(line, _)| closes(line)).ok_or(BadFence::Unclosed(opening))?;
    // Calls in a fence that opens in the middle of a line, or on the line of this one, must not go unread.
    if text[..opening.start as usize].contains("```") || info.contains(['`', '{', '[']) {
        return Err(BadFence::Several(opening));
    }
    match lines.find(|(line, _)| line.contains("```") || marker(line).is_some()) {
        Some((_, another)) => Err(BadFence::Several(another)),
        None => Ok(Some(Span { start: opening.end, end: closing.start })),
    }
}
