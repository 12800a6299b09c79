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
    #[error("a call outside the code fence would go unread; move it inside, or remove it")]
    Outside(Span),
}

impl BadFence {
    pub(super) fn span(&self) -> Span {
        let (Self::Unclosed(span) | Self::Several(span) | Self::Outside(span)) = self;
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
    if let Some((_, another)) = lines.find(|(it, _)| it.contains("```") || marker(it).is_some()) {
        return Err(BadFence::Several(another));
    }
    let outside = [0..opening.start as usize, closing.end as usize..text.len()];
    match outside.into_iter().find_map(|part| Some(part.start + call_in(&text[part])?)) {
        Some(at) => Err(BadFence::Outside(Span::at(at))),
        None => Ok(Some(Span { start: opening.end, end: closing.start })),
    }
}

/// Where some prose has the key of a call's arguments, followed by their start.
fn call_in(prose: &str) -> Option<usize> {
    let keys = ["bindings", "arguments", "input"].into_iter();
    let is_key = |&(at, key): &(usize, &str)| {
        let after = &prose[at + key.len()..];
        let value = after.trim_start_matches(['"', '\'']).trim_start().strip_prefix(':');
        let is_marked = key == "bindings" || after.starts_with(['"', '\'']);
        value.is_some_and(|value| is_marked || value.trim_start().starts_with('{'))
    };
    keys.flat_map(|key| prose.match_indices(key)).filter(is_key).map(|(at, _)| at).min()
}
