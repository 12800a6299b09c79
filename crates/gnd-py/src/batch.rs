//! A folder of populations, checked on threads of its own.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};

use gnd::Interrupt;
use pyo3::prelude::*;

use crate::options::{self, Keywords, Takes};
use crate::run::{POLL, caught};
use crate::to_python::to_python;

/// The exit code and either the payload or, for an exit that has none, its message.
#[pyfunction]
#[pyo3(signature = (model, folder, keywords))]
pub(crate) fn check_batch<'py>(
    py: Python<'py>,
    model: PathBuf,
    folder: PathBuf,
    keywords: Keywords<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (mut options, interrupt) = (options::read(Takes::Check, keywords)?, Interrupt::default());
    options.interrupt = Some(interrupt.clone());
    let work = || caught(|| Ok(gnd::check_batch(&model, &folder, &options)));
    match py.detach(|| watch(work, &interrupt))? {
        Ok(Ok(report)) => to_python(py, &(report.summary.aggregate_exit, &report)),
        Ok(Err(error)) => to_python(py, &(error.exit_code(), error.to_string())),
        Err(panic) => to_python(py, &(70, panic.to_string())),
    }
}

/// Runs `work` in a pool while this thread looks for signals.
///
/// Rayon's global pool would hang in a forked child, which has none of its threads.
fn watch<T: Send>(work: impl FnOnce() -> T + Send, interrupt: &Interrupt) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
    let (sender, receiver) = mpsc::channel();
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => Python::try_attach(|py| py.check_signals())
                    .unwrap_or(Ok(()))
                    .inspect_err(|_| interrupt.raise())?,
                received => return Ok(received.map_err(std::io::Error::other)?),
            }
        }
    })
}
