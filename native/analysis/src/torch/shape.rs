//! What calls of an operator must have in common to be grouped by shape.

use std::fmt;

use gpuprof_format::inputs::{ElementType, Input, Inputs, InputsBuilder};
use gpuprof_format::record::MAX_TEXT;
use serde::Serialize;

/// An input's sizes as Kineto gives them: empty for what is no tensor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Dims {
    Tensor(Vec<u64>),
    TensorList(Vec<Dims>),
}

impl Dims {
    pub fn of(input: &Input) -> Self {
        match input {
            Input::Tensor { sizes: Some(sizes), .. } => Self::Tensor(sizes.clone()),
            Input::List(items) if has_tensors(items) => Self::TensorList(items.iter().map(Self::of).collect()),
            _ => Self::Tensor(Vec::new()),
        }
    }
}

fn has_tensors(items: &[Input]) -> bool {
    items.iter().any(|item| matches!(item, Input::Tensor { .. }))
}

/// Inputs without the values of scalars, which are often an index or a rate that differs in every call.
/// Lists of integers stay: they are sizes, strides and the like.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shape(Box<[u8]>);

impl Shape {
    pub fn of(inputs: &[Input]) -> Self {
        let mut buffer = [0; MAX_TEXT];
        let mut builder = InputsBuilder::new(&mut buffer);
        inputs.iter().for_each(|input| put(input, false, &mut builder));
        Self(builder.finish().0.into())
    }

    pub fn dims(&self) -> Vec<Dims> {
        Inputs(&self.0).decode().iter().map(Dims::of).collect()
    }

    pub fn types(&self) -> Vec<String> {
        let name = |input: &Input| match *input {
            Input::Tensor { element, .. } => element_name(element),
            _ => Self::kind(input).into(),
        };
        Inputs(&self.0).decode().iter().map(name).collect()
    }

    /// Kineto's word for an input that is no tensor.
    pub fn kind(input: &Input) -> &'static str {
        match input {
            Input::Integer(_) | Input::Boolean(_) | Input::Float(_) => "Scalar",
            Input::List(items) if has_tensors(items) => "TensorList",
            Input::List(_) => "ScalarList",
            _ => "",
        }
    }
}

fn put(input: &Input, in_list: bool, builder: &mut InputsBuilder<'_>) {
    match input {
        Input::Other | Input::Cut => builder.other(),
        Input::None => builder.none(),
        Input::Tensor { element, sizes } => builder.tensor(*element, sizes.as_deref()),
        &Input::Integer(number) if in_list => builder.integer(number),
        &Input::Boolean(truth) if in_list => builder.boolean(truth),
        Input::Integer(_) | Input::Boolean(_) | Input::Float(_) => builder.float(0.0),
        Input::List(items) => {
            builder.list(items.len() as u32);
            items.iter().for_each(|item| put(item, true, builder));
        }
    }
}

fn element_name(element: ElementType) -> String {
    element.name().map_or_else(|| format!("type{}", element.number()), Into::into)
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn describe(input: &Input) -> Option<String> {
    match input {
        Input::Tensor { element, sizes } => {
            let sizes = sizes.as_ref().map_or("?".into(), |sizes| joined(sizes.iter().map(u64::to_string)));
            let qualifier = element.qualifier().map(|word| format!("{word} ")).unwrap_or_default();
            Some(format!("{qualifier}{}[{sizes}]", element_name(*element)))
        }
        Input::Integer(number) => Some(number.to_string()),
        Input::Boolean(truth) => Some(truth.to_string()),
        Input::List(items) => Some(format!("[{}]", joined(items.iter().filter_map(describe)))),
        Input::Other | Input::None | Input::Float(_) | Input::Cut => None,
    }
}

/// The tensors and the lists only.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&joined(Inputs(&self.0).decode().iter().filter_map(describe)))
    }
}
