//! Gives each distinct shape of an operator a number, and works out a call's arithmetic.

use foldhash::HashMap;
use gpuprof_format::inputs::Inputs;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::NameId;

use super::Output;
use super::event::{Event, Sink};
use crate::torch::{Shape, flops};

const MAX_SHAPES: usize = 50_000;
const INPUTS_REMEMBERED: usize = 32 * 1024;

pub type ShapeId = u32;

#[derive(Clone, Copy)]
struct Meaning {
    shape: ShapeId,
    flops: Option<u64>,
    refused: bool,
}

#[derive(Default)]
pub struct Shapes {
    /// `None` stands for all of an operator's shapes that came after the table was full.
    ids: HashMap<(NameId, Option<Shape>), ShapeId>,
    /// Saves decoding the same inputs in every step.
    seen: HashMap<NameId, HashMap<Box<[u8]>, Meaning>>,
    seen_count: usize,
}

impl Shapes {
    /// Returns the shape and the FLOPs.
    pub fn look_up(
        &mut self,
        (name, text): (NameId, &str),
        inputs: Inputs<'_>,
        output: &mut Output<'_, impl Sink>,
    ) -> (Option<ShapeId>, Option<u64>) {
        if inputs.0.is_empty() {
            return (None, None);
        }
        let known = self.seen.get(&name).and_then(|seen| seen.get(inputs.0)).copied();
        let meaning = known.unwrap_or_else(|| self.learn((name, text), inputs, output.sink));
        output.losses.add(Loss::ShapesMerged, meaning.refused.into());
        (Some(meaning.shape), meaning.flops)
    }

    fn learn(&mut self, (name, text): (NameId, &str), inputs: Inputs<'_>, sink: &mut impl Sink) -> Meaning {
        let decoded = inputs.decode();
        let (mut key, next_id) = ((name, Some(Shape::of(&decoded))), self.ids.len());
        let refused = next_id >= MAX_SHAPES && !self.ids.contains_key(&key);
        if refused {
            key.1 = None;
        }
        let shape = *self.ids.entry(key).or_insert_with_key(|(_, shape)| {
            sink.event(Event::Shape { id: next_id as ShapeId, operator: name, shape: shape.as_ref() });
            next_id as ShapeId
        });
        if self.seen_count >= INPUTS_REMEMBERED {
            (self.seen, self.seen_count) = Default::default();
        }
        let meaning = Meaning { shape, flops: flops(text, &decoded), refused };
        self.seen.entry(name).or_default().insert(inputs.0.into(), meaning);
        self.seen_count += 1;
        meaning
    }
}
