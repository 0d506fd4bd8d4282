//! Adds PyTorch's operators to a [`Script`].

use gpuprof_analysis::report::{OperatorRow, Report};
use gpuprof_format::inputs::{ElementType, Input, InputsBuilder};
use gpuprof_format::record::{MAX_TEXT, Record, Slot, ThreadId};

use crate::script::Script;

pub const FLOAT32: ElementType = ElementType(6);
pub const WRAPPER: &str = "autograd::engine::evaluate_function: ";

pub fn tensor(sizes: &[u64]) -> Input {
    Input::Tensor { element: FLOAT32, sizes: Some(sizes.into()) }
}

pub fn integers(numbers: &[i64]) -> Input {
    Input::List(numbers.iter().copied().map(Input::Integer).collect())
}

fn put(input: &Input, builder: &mut InputsBuilder<'_>) {
    match input {
        Input::Other | Input::Cut => builder.other(),
        Input::None => builder.none(),
        Input::Tensor { element, sizes } => builder.tensor(*element, sizes.as_deref()),
        Input::Integer(number) => builder.integer(*number),
        Input::Boolean(truth) => builder.boolean(*truth),
        Input::Float(number) => builder.float(*number),
        Input::List(items) => {
            builder.list(items.len() as u32);
            items.iter().for_each(|item| put(item, builder));
        }
    }
}

#[derive(Default)]
struct Autograd {
    backward: bool,
    /// PyTorch's thread and sequence number.
    sequence: Option<(u64, u64)>,
    caller: ThreadId,
}

impl Script {
    fn any_operator(&mut self, time: u64, slot: Slot, name: &str, inputs: &[Input], autograd: Autograd) -> &mut Self {
        let mut buffer = [0; MAX_TEXT];
        let mut builder = InputsBuilder::new(&mut buffer);
        inputs.iter().for_each(|input| put(input, &mut builder));
        let (name, inputs, Autograd { backward, sequence, caller }) = (self.name(name), builder.finish(), autograd);
        let (forward_thread, sequence) = sequence.map_or((0, 0), |(thread, number)| (thread, number + 1));
        self.at(time, Record::Operator { slot, name, backward, sequence, forward_thread, caller, inputs })
    }

    pub fn operator(&mut self, time: u64, slot: Slot, name: &str, inputs: &[Input]) -> &mut Self {
        self.any_operator(time, slot, name, inputs, Autograd::default())
    }

    pub fn forward(&mut self, time: u64, slot: Slot, name: &str, sequence: (u64, u64)) -> &mut Self {
        self.any_operator(time, slot, name, &[], Autograd { sequence: Some(sequence), ..Autograd::default() })
    }

    pub fn wrapper(&mut self, time: u64, slot: Slot, node: &str, caller: ThreadId) -> &mut Self {
        self.any_operator(time, slot, &format!("{WRAPPER}{node}"), &[], Autograd { caller, ..Autograd::default() })
    }

    pub fn node(&mut self, time: u64, slot: Slot, name: &str, sequence: Option<(u64, u64)>) -> &mut Self {
        self.any_operator(time, slot, name, &[], Autograd { backward: true, sequence, caller: 0 })
    }
}

pub fn operator<'a>(report: &'a Report, name: &str) -> &'a OperatorRow {
    report.operators.iter().find(|operator| operator.name == name).unwrap()
}

/// Thread 1 runs `linear` and calls `backward()`, which thread 2 carries out. The kernels take 1, 10, 100 and so on.
pub fn training_step() -> Script {
    let mut script = Script::new();
    script.begin(0, 0, "step").begin(5, 1, "forward").forward(10, 2, "aten::linear", (1, 7));
    script.forward(20, 3, "aten::addmm", (1, 7)).launch(21).end(30, 3).end(40, 2).end(50, 1).begin(60, 1, "backward");
    script.on(2).wrapper(100, 0, "AddmmBackward0", 1).launch(101).node(110, 1, "AddmmBackward0", Some((1, 7)));
    script.operator(120, 2, "aten::mm", &[tensor(&[2, 3]), tensor(&[3, 4])]).launch(121).end(130, 2).end(140, 1);
    script.operator(150, 1, "aten::sum", &[]).launch(151).end(160, 1).end(170, 0);
    script.wrapper(200, 0, "AccumulateGrad", 1).node(210, 1, "AccumulateGrad", None);
    script.operator(220, 2, "aten::add_", &[]).launch(221).end(230, 2).end(240, 1).end(250, 0);
    script.on(1).end(300, 1).end(310, 0);
    for (launch, duration) in [(21, 1), (101, 10), (121, 100), (151, 1_000), (221, 10_000)] {
        script.kernel(launch, 1_000 + 2 * duration, duration);
    }
    script
}
