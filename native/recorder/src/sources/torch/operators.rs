//! Operators, as records.

use std::cell::RefCell;

use foldhash::HashMap;
use gpuprof_format::inputs::{ElementType, InputsBuilder};
use gpuprof_format::record::{MAX_TEXT, NO_STACK, NameId, Origin, Record};
use torch_sys::{Details, Observer, Operator, Scope, Value, Values};

use super::backward;
use crate::session::Session;
use crate::sources::markers;
use crate::store::Owner;
use crate::thread::{self, Region, Thread};

/// A longer list, such as an optimizer's of all parameters, is recorded without its items.
const LONGEST_LIST: usize = 32;
const NAMES_KEPT: usize = 4096;

struct Scratch {
    /// Saves taking the lock of the table of names, which threads would fight over.
    names: HashMap<Box<[u8]>, NameId>,
    inputs: [u8; MAX_TEXT],
}

thread_local! {
    static SCRATCH: RefCell<Option<Box<Scratch>>> = const { RefCell::new(None) };
}

impl Scratch {
    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self { names: HashMap::default(), inputs: [0; MAX_TEXT] })
    }

    #[inline]
    fn name(&mut self, text: &[u8], session: &Session) -> NameId {
        self.names.get(text).copied().unwrap_or_else(|| self.add_name(text, session))
    }

    #[cold]
    fn add_name(&mut self, text: &[u8], session: &Session) -> NameId {
        let id = session.intern(&String::from_utf8_lossy(text), Owner::Torch);
        if self.names.len() == NAMES_KEPT {
            self.names.clear();
        }
        if text.len() <= MAX_TEXT {
            self.names.insert(text.into(), id);
        }
        id
    }
}

pub struct Recorder;

impl Observer for Recorder {
    fn begin(operator: Operator<'_>) {
        thread::with(|thread| {
            SCRATCH.try_with(|scratch| begin(operator, thread, scratch.borrow_mut().get_or_insert_with(Scratch::new)))
        });
    }

    fn end(id: usize) {
        thread::with(|thread| thread.end_operator(id));
    }
}

#[inline(always)]
fn begin(operator: Operator<'_>, thread: &mut Thread, scratch: &mut Scratch) {
    let (id, text) = (operator.id(), operator.name().to_bytes());
    let name = scratch.name(text, thread.session);
    let mut inputs = InputsBuilder::new(&mut scratch.inputs);
    let (backward, roams, sequence, forward_thread) = match operator.details() {
        Some(Details { scope: Scope::User, .. }) => {
            let make = |slot| Record::Begin { slot, name, origin: Origin::Torch, step: false };
            return thread.begin_operator(Region::Scope { name, id }, &[name], make);
        }
        Some(details) => {
            if thread.session.options.shapes {
                put_values(details.inputs, true, &mut inputs);
            }
            let link = details.sequence.map_or((0, 0), |sequence| (sequence + 1, details.forward_thread));
            (details.scope == Scope::Backward, details.scope == Scope::Script, link.0, link.1)
        }
        None => (false, !text.starts_with(b"aten::"), 0, 0),
    };
    let (row, caller) =
        if thread.is_in_operator() { None } else { backward::caller_of(text, thread.system_id) }.unzip();
    let (inputs, shown_outside) = (inputs.finish(), markers::operators_go_out().then_some(name));
    thread.begin_operator(
        Region::Operator { name, id, roams, caller, stack: NO_STACK },
        shown_outside.as_slice(),
        |slot| Record::Operator { slot, name, backward, sequence, forward_thread, caller: row.unwrap_or(0), inputs },
    );
}

fn put_values(values: Values<'_>, outermost: bool, inputs: &mut InputsBuilder<'_>) {
    for value in values {
        match value {
            _ if inputs.is_cut() => return,
            Value::None => inputs.none(),
            Value::Tensor { element, sizes, sparse, meta } => {
                inputs.tensor(ElementType::new(element, sparse, meta), sizes)
            }
            Value::Integer(number) => inputs.integer(number),
            Value::Boolean(truth) => inputs.boolean(truth),
            Value::Float(number) => inputs.float(number),
            Value::List(items) if outermost && items.len() <= LONGEST_LIST => {
                inputs.list(items.len() as u32);
                put_values(items, false, inputs);
            }
            Value::List(_) | Value::Other => inputs.other(),
        }
    }
}
