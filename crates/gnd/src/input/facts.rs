//! A population's content, as flat rows ready for the engine.

use gnd_engine::{Value, Values};
use gnd_syntax::Location;

use crate::report::Header;

/// The union of a candidate population and the model's reference populations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) values: Values,
    /// One for each fact type, in model order.
    pub(crate) tables: Vec<Table>,
    /// One for each object type, in model order.
    pub(crate) rosters: Vec<Vec<Value>>,
    /// The candidate's own header, with `covers` filled in when the file has no header.
    pub(crate) header: Header,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    /// Row after row in file order, each in declared role order.
    pub(crate) cells: Vec<Value>,
    /// Whether the candidate or a reference lists it in `covers`.
    pub(crate) covered: bool,
    /// Whether the candidate has a `facts` key for it, even an empty one.
    pub(crate) listed: bool,
    pub(crate) has_opaque: bool,
    /// The ascending positions in `cells` of whole numbers that were written as floats.
    pub(crate) whole_floats: Vec<u32>,
    /// The position among the model's references of the one that owns it.
    pub(crate) owner: Option<usize>,
    pub(crate) locations: Vec<Location>,
}

impl Table {
    pub(crate) fn locate(&self, row: usize) -> Option<Location> {
        self.locations.get(row).cloned()
    }
}
