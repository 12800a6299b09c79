//! Runs library code without the GIL, open to Ctrl-C, and closed to panics.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use gnd::Interrupt;
use gnd::report::{Failure, FailureKind, Refusal};
use pyo3::prelude::*;

/// How often a long call takes the GIL back to look for signals.
pub(crate) const POLL: Duration = Duration::from_millis(100);

/// Python runs signal handlers only on its main thread, so the engine asks from there.
pub(crate) static SIGNALS: LazyLock<Interrupt> = LazyLock::new(|| Interrupt::polling(is_signalled));

#[derive(Default)]
enum Watch {
    #[default]
    Fresh,
    Due(Instant),
    Raised(PyErr),
}

thread_local! {
    static WATCH: Cell<Watch> = const { Cell::new(Watch::Fresh) };
}

fn is_signalled() -> bool {
    let later = || Watch::Due(Instant::now() + POLL);
    let watch = match WATCH.take() {
        Watch::Fresh => later(),
        Watch::Due(due) if Instant::now() >= due => Python::try_attach(|py| py.check_signals())
            .and_then(Result::err)
            .map_or_else(later, Watch::Raised),
        unchanged => unchanged,
    };
    let is_raised = matches!(watch, Watch::Raised(_));
    WATCH.set(watch);
    is_raised
}

/// A panic becomes an internal failure.
pub(crate) fn caught<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause was given");
        Err(failure(FailureKind::Internal, format!("gnd failed, which is a bug: {cause}")))
    })
}

/// The outer error is what a signal handler raised.
///
/// Locks are taken only inside `work`, since their holder may be waiting for the GIL.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Refusal> + Send,
) -> PyResult<Result<T, Refusal>> {
    let result = py.detach(|| caught(work));
    match WATCH.take() {
        Watch::Raised(error) => Err(error),
        Watch::Fresh | Watch::Due(_) => Ok(result),
    }
}

pub(crate) fn failure(kind: FailureKind, message: impl std::fmt::Display) -> Refusal {
    Failure::new(kind, message, None).into()
}
