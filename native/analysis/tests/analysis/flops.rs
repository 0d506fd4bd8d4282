use gpuprof_analysis::torch::flops;
use gpuprof_format::inputs::Input::{self, Boolean, Integer};

use crate::torch::*;

fn of_tensors(operator: &str, sizes: &[&[u64]]) -> Option<u64> {
    flops(operator, &sizes.iter().map(|sizes| tensor(sizes)).collect::<Vec<_>>())
}

fn mask(flags: [bool; 3]) -> Input {
    Input::List(flags.map(Boolean).into())
}

#[test]
fn a_matrix_product_is_two_operations_for_each_multiply_add() {
    let cases: [(&str, &[&[u64]], u64); 11] = [
        ("aten::mm", &[&[2, 3], &[3, 5]], 30),
        ("aten::addmm", &[&[5], &[2, 3], &[3, 5]], 30),
        ("aten::addmm_", &[&[2, 5], &[2, 3], &[3, 5]], 30),
        ("aten::bmm", &[&[7, 2, 3], &[7, 3, 5]], 210),
        ("aten::baddbmm", &[&[1], &[7, 2, 3], &[7, 3, 5]], 210),
        ("aten::addbmm", &[&[2, 5], &[7, 2, 3], &[7, 3, 5]], 210),
        ("aten::mv", &[&[2, 3], &[3]], 6),
        ("aten::addmv", &[&[2], &[2, 3], &[3]], 6),
        ("aten::dot", &[&[3], &[3]], 3),
        ("aten::matmul", &[&[11, 1, 2, 3], &[7, 3, 5]], 11 * 210),
        ("aten::linear", &[&[7, 2, 3], &[5, 3]], 210),
    ];
    for (operator, sizes, multiply_adds) in cases {
        assert_eq!(of_tensors(operator, sizes), Some(2 * multiply_adds), "{operator}");
    }
}

#[test]
fn every_level_of_a_convolution_gives_the_same_count() {
    // Two groups. The output is 8 channels of 5 by 9, each from 3 channels of 3 by 3.
    let (input, weight, none) = (&tensor(&[2, 6, 10, 9]), &tensor(&[8, 3, 3, 3]), &Input::None);
    let (stride, padding, dilation) = (&integers(&[2, 1]), &integers(&[1, 3]), &integers(&[1, 3]));
    let (groups, kernel) = (&Integer(2), &integers(&[3, 3]));
    let cases: [(&str, &[&Input]); 6] = [
        ("aten::conv2d", &[input, weight, none, stride, padding, dilation, groups]),
        ("aten::convolution", &[input, weight, none, stride, padding, dilation, &Boolean(false), padding, groups]),
        ("aten::cudnn_convolution", &[input, weight, padding, stride, dilation, groups]),
        ("aten::mkldnn_convolution", &[input, weight, none, padding, stride, dilation, groups]),
        ("aten::cudnn_convolution_add_relu", &[input, weight, input, none, none, stride, padding, dilation, groups]),
        ("aten::_conv_depthwise2d", &[input, weight, kernel, none, stride, padding, dilation]),
    ];
    for (operator, inputs) in cases {
        let inputs: Vec<_> = inputs.iter().copied().cloned().collect();
        assert_eq!(flops(operator, &inputs), Some(2 * 2 * (8 * 5 * 9) * (3 * 3 * 3)), "{operator}");
    }
}

#[test]
fn a_convolution_may_have_no_batch_and_one_setting_for_all_dimensions() {
    let [stride, padding, dilation] = [2, 0, 2].map(|setting| integers(&[setting]));
    let inputs = [tensor(&[3, 9, 9]), tensor(&[4, 3, 3, 3]), Input::None, stride, padding, dilation];
    assert_eq!(flops("aten::conv2d", &inputs), Some(2 * (4 * 3 * 3) * 27));
}

#[test]
fn a_transposed_convolution_uses_each_weight_once_for_each_position_of_its_input() {
    let (input, weight, two) = (tensor(&[2, 4, 5, 5]), tensor(&[4, 6, 3, 3]), || integers(&[2, 2]));
    let inputs = [input, weight, Input::None, two(), two(), two(), Boolean(true), two(), Integer(1)];
    assert_eq!(flops("aten::convolution", &inputs), Some(2 * 2 * 25 * 216));
    assert_eq!(flops("aten::cudnn_convolution_transpose", &inputs[..2]), Some(2 * 2 * 25 * 216));
}

#[test]
fn a_convolutions_backward_pass_counts_the_gradients_that_are_asked_for() {
    let backward = |transposed, wanted| {
        let mut inputs = vec![tensor(&[2, 4, 5, 5]), tensor(&[2, 4, 7, 7]), tensor(&[4, 4, 3, 3])];
        inputs.extend([Input::None, Input::Other, Input::Other, Input::Other, Boolean(transposed)]);
        inputs.extend([Input::Other, Integer(1), mask(wanted)]);
        flops("aten::convolution_backward", &inputs).unwrap() / (2 * 2 * 144)
    };
    assert_eq!([backward(false, [true; 3]), backward(false, [false, true, true])], [50, 25]);
    assert_eq!([backward(true, [true, false, false]), backward(false, [false, false, true])], [49, 0]);
}

#[test]
fn shapes_that_are_unknown_or_cannot_be_give_no_count() {
    let shapeless = Input::Tensor { element: FLOAT32, sizes: None };
    assert_eq!(flops("aten::mm", &[shapeless, tensor(&[3, 5])]), None);
    assert_eq!(flops("aten::mm", &[tensor(&[3, 3]), Input::Cut]), None);
    assert_eq!(of_tensors("aten::mm", &[&[2, 3], &[4, 5]]), None);
    assert_eq!(of_tensors("aten::bmm", &[&[2, 3, 3], &[4, 3, 3]]), None);
    assert_eq!(of_tensors("aten::mm", &[&[u64::MAX, 3], &[3, 5]]), None);
    assert_eq!(of_tensors("aten::add", &[&[3, 3], &[3, 3]]), None);
    for (size, stride) in [(2, 1), (9, 0), (9, -1)] {
        let settings = [stride, 0, 1].map(|setting| integers(&[setting]));
        let inputs = [&[tensor(&[1, 1, size]), tensor(&[1, 1, 3]), Input::None][..], &settings].concat();
        assert_eq!(flops("aten::conv1d", &inputs), None);
    }
}
