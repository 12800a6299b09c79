//! Messages as lines on the standard streams.
//!
//! rmcp's own transport reads every number as a float, keeps the last of a repeated key, and reads
//! ahead without bound. A gate must see a call as it was written, and its memory must not follow
//! the client's haste.

use std::io::{self, BufRead, Read, Write};

use rmcp::model::{
    CallToolResult, ClientJsonRpcMessage, ClientRequest, GetExtensions, JsonRpcMessage, RequestId,
    ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// The arguments of a `tools/call`, as written.
#[derive(Clone)]
pub(super) struct Arguments(pub(super) String);

pub(super) struct Wire {
    longest_line: u64,
    /// Whether a request awaits its answer. Nothing is read until it has one.
    is_busy: bool,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

/// What to do about one line.
enum Line {
    Pass(Box<ClientJsonRpcMessage>),
    Reject(ErrorData, Option<RequestId>),
    Skip,
}

impl Wire {
    pub(super) fn new(longest_line: u64) -> Self {
        Self { longest_line, is_busy: false }
    }

    /// `None` at the end of the input.
    fn read(&self) -> Option<Line> {
        let (mut stdin, mut line) = (io::stdin().lock(), Vec::new());
        let most = self.longest_line.saturating_add(1);
        let length = stdin.by_ref().take(most).read_until(b'\n', &mut line).ok()?;
        if length as u64 == most && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n').ok()?;
            let message = "the message is over the input size limit; raise --max-input-bytes";
            return Some(Line::Reject(ErrorData::invalid_request(message, None), None));
        }
        (length > 0)
            .then(|| parse(line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&line).trim_ascii()))
    }
}

fn parse(line: &[u8]) -> Line {
    let invalid = |id| {
        let message = "this is not a JSON-RPC request that can be read";
        Line::Reject(ErrorData::invalid_request(message, None), id)
    };
    let envelope: Envelope<'_> = match serde_json::from_slice(line) {
        _ if line.is_empty() => return Line::Skip,
        Ok(envelope) if line.starts_with(b"{") => envelope,
        Err(error) if !error.is_data() => {
            return Line::Reject(ErrorData::parse_error(error.to_string(), None), None);
        }
        _ => return invalid(None),
    };
    let id = envelope.id.and_then(|id| serde_json::from_str(id.get()).ok());
    match serde_json::from_slice(line) {
        Ok(ClientJsonRpcMessage::Request(mut message)) => {
            if matches!(message.request, ClientRequest::CallToolRequest(_)) {
                let params = envelope.params.map(|it| serde_json::from_str(it.get()));
                let Some(Ok(Params { arguments })) = params else { return invalid(id) };
                let text = arguments.map_or("{}", RawValue::get);
                message.request.extensions_mut().insert(Arguments(text.into()));
            }
            Line::Pass(Box::new(JsonRpcMessage::Request(message)))
        }
        Ok(message @ JsonRpcMessage::Notification(_)) if envelope.id.is_none() => {
            Line::Pass(Box::new(message))
        }
        // We ask the client nothing, and a notification gets no answer.
        Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) if envelope.method.is_none() => {
            Line::Skip
        }
        Err(_) if envelope.id.is_none() && envelope.method.is_some() => Line::Skip,
        _ => invalid(id),
    }
}

#[derive(Serialize)]
struct ExactResponse<'a> {
    jsonrpc: &'static str,
    id: &'a RequestId,
    result: ExactResult<'a>,
}

#[derive(Serialize)]
struct ExactResult<'a> {
    #[serde(flatten)]
    rest: &'a CallToolResult,
    #[serde(rename = "structuredContent")]
    structured: &'a RawValue,
}

/// A structured result is sent as its text has it, since a `Value` would round long numbers.
fn encode(mut message: ServerJsonRpcMessage) -> serde_json::Result<Vec<u8>> {
    if let JsonRpcMessage::Response(response) = &mut message
        && let ServerResult::CallToolResult(rest) = &mut response.result
        && rest.structured_content.take().is_some()
        && let Some(text) = rest.content.first().and_then(|block| block.as_text())
    {
        let result = ExactResult { rest, structured: serde_json::from_str(&text.text)? };
        return serde_json::to_vec(&ExactResponse { jsonrpc: "2.0", id: &response.id, result });
    }
    serde_json::to_vec(&message)
}

fn write(message: ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = encode(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.is_busy &= matches!(message, JsonRpcMessage::Notification(_));
        std::future::ready(write(message))
    }

    /// It may block, because the runtime has nothing else to do between requests.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if self.is_busy {
            // The service drops this future to send the answer, and then asks again.
            return std::future::pending().await;
        }
        tokio::task::yield_now().await;
        loop {
            match self.read()? {
                Line::Pass(message) => {
                    self.is_busy = matches!(*message, JsonRpcMessage::Request(_));
                    return Some(*message);
                }
                Line::Reject(error, id) => write(JsonRpcMessage::error(error, id)).ok()?,
                Line::Skip => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
