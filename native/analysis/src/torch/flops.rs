//! The arithmetic in matrix products and convolutions. The positions are those of ATen's schemas.

use gpuprof_format::inputs::Input;

/// Two for each multiply-add, and none for a bias. `None` for other operators, and for unknown or unfitting shapes.
pub fn flops(operator: &str, inputs: &[Input]) -> Option<u64> {
    let arguments = Arguments(inputs);
    let multiply_adds = match operator.strip_prefix("aten::")?.trim_end_matches('_') {
        "mm" | "bmm" | "mv" | "dot" | "vdot" | "matmul" | "_int_mm" | "_scaled_mm" => arguments.matrix_product(0),
        "addmm" | "baddbmm" | "addbmm" | "addmv" | "_addmm_activation" => arguments.matrix_product(1),
        "linear" | "mkldnn_linear" => arguments.linear(),

        "convolution" | "_convolution" | "convolution_overrideable" => match arguments.flag(6)? {
            true => arguments.transposed_convolution(),
            false => arguments.convolution(3, 4, Some(5)),
        },
        "conv1d" | "conv2d" | "conv3d" | "cudnn_convolution_relu" | "miopen_convolution_relu" => {
            arguments.convolution(3, 4, Some(5))
        }
        "cudnn_convolution" => arguments.convolution(3, 2, Some(4)),
        "mkldnn_convolution" | "miopen_convolution" | "miopen_depthwise_convolution" => {
            arguments.convolution(4, 3, Some(5))
        }
        "cudnn_convolution_add_relu" | "miopen_convolution_add_relu" => arguments.convolution(5, 6, Some(7)),
        "_conv_depthwise2d" | "conv_depthwise3d" | "slow_conv_dilated2d" | "slow_conv_dilated3d" => {
            arguments.convolution(4, 5, Some(6))
        }
        "thnn_conv2d" | "_slow_conv2d_forward" | "slow_conv3d" | "slow_conv3d_forward" => {
            arguments.convolution(4, 5, None)
        }
        "_nnpack_spatial_convolution" => arguments.convolution(4, 3, None),
        "conv_transpose1d"
        | "conv_transpose2d"
        | "conv_transpose3d"
        | "cudnn_convolution_transpose"
        | "miopen_convolution_transpose"
        | "slow_conv_transpose2d"
        | "slow_conv_transpose3d" => arguments.transposed_convolution(),

        "convolution_backward" => arguments.convolution_backward(arguments.flag(7)?, 10),
        "convolution_backward_overrideable" => arguments.convolution_backward(arguments.flag(6)?, 9),
        "_slow_conv2d_backward" => arguments.convolution_backward(false, 6),
        _ => None,
    };
    multiply_adds?.checked_mul(2)
}

fn product(sizes: &[u64]) -> Option<u64> {
    sizes.iter().try_fold(1, |product: u64, &size| product.checked_mul(size))
}

fn truth(input: &Input) -> Option<bool> {
    match *input {
        Input::Boolean(truth) => Some(truth),
        _ => None,
    }
}

/// A convolution's input or output, as its batch size and its spatial sizes. It need not have a batch dimension.
fn batch_and_extent<'a>(tensor: &'a [u64], weight: &[u64]) -> Option<(u64, &'a [u64])> {
    let dimensions = weight.len().checked_sub(2).filter(|&dimensions| dimensions > 0)?;
    match tensor.split_at(tensor.len().checked_sub(dimensions)?) {
        (&[batch, _], extent) => Some((batch, extent)),
        ([_], extent) => Some((1, extent)),
        _ => None,
    }
}

/// Every weight is used once at each position of `tensor`. The weight's shape has the groups in it.
fn weight_at_each_position(tensor: &[u64], weight: &[u64]) -> Option<u64> {
    let (batch, extent) = batch_and_extent(tensor, weight)?;
    product(&[batch, product(extent)?, product(weight)?])
}

struct Arguments<'a>(&'a [Input]);

impl Arguments<'_> {
    /// Those of a sparse or meta tensor say nothing of the work.
    fn sizes(&self, index: usize) -> Option<&[u64]> {
        match self.0.get(index)? {
            Input::Tensor { element, sizes } if element.qualifier().is_none() => sizes.as_deref(),
            _ => None,
        }
    }

    fn flag(&self, index: usize) -> Option<bool> {
        truth(self.0.get(index)?)
    }

    fn list(&self, index: usize) -> Option<&[Input]> {
        match self.0.get(index)? {
            Input::List(items) => Some(items),
            _ => None,
        }
    }

    /// One number stands for all dimensions.
    fn per_dimension(&self, index: usize, dimension: usize, dimensions: usize) -> Option<u64> {
        let items = self.list(index).filter(|items| [1, dimensions].contains(&items.len()))?;
        match items[dimension % items.len()] {
            Input::Integer(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// By the rules of `matmul`, of which the other products are special cases.
    fn matrix_product(&self, first: usize) -> Option<u64> {
        let (left_batch, rows, inner) = match *self.sizes(first)? {
            [ref batch @ .., rows, inner] => (batch, rows, inner),
            [inner] => (&[][..], 1, inner),
            [] => return None,
        };
        let (right_batch, columns) = match *self.sizes(first + 1)? {
            [ref batch @ .., same, columns] if same == inner => (batch, columns),
            [same] if same == inner => (&[][..], 1),
            _ => return None,
        };
        (0..left_batch.len().max(right_batch.len())).try_fold(product(&[rows, inner, columns])?, |total, from_end| {
            match [left_batch, right_batch].map(|batch| batch.iter().nth_back(from_end).copied().unwrap_or(1)) {
                [1, size] | [size, 1] => total.checked_mul(size),
                [left, right] => total.checked_mul(left).filter(|_| left == right),
            }
        })
    }

    fn linear(&self) -> Option<u64> {
        let (input, (inner, outputs)) = (self.sizes(0)?, self.sizes(1)?.split_last()?);
        product(input)?.checked_mul(product(outputs)?).filter(|_| input.last() == Some(inner))
    }

    /// Takes the positions of the three settings.
    fn convolution(&self, stride: usize, padding: usize, dilation: Option<usize>) -> Option<u64> {
        let weight = self.sizes(1)?;
        let (batch, extent) = batch_and_extent(self.sizes(0)?, weight)?;
        let mut total = batch.checked_mul(product(weight)?)?;
        for (dimension, (size, kernel)) in extent.iter().zip(&weight[2..]).enumerate() {
            let setting = |index| self.per_dimension(index, dimension, extent.len());
            let reach = kernel.checked_sub(1)?.checked_mul(dilation.map_or(Some(1), setting)?)?;
            let room = size.checked_add(setting(padding)?.checked_mul(2)?)?.checked_sub(reach)?.checked_sub(1)?;
            total = total.checked_mul(room.checked_div(setting(stride)?)? + 1)?;
        }
        Some(total)
    }

    fn transposed_convolution(&self) -> Option<u64> {
        weight_at_each_position(self.sizes(0)?, self.sizes(1)?)
    }

    /// The input's gradient and the weight's each cost as much as the forward pass.
    fn convolution_backward(&self, transposed: bool, output_mask: usize) -> Option<u64> {
        let [input, weight, ..] = self.list(output_mask)? else { return None };
        let passes = u64::from(truth(input)?) + u64::from(truth(weight)?);
        weight_at_each_position(self.sizes(if transposed { 1 } else { 0 })?, self.sizes(2)?)?.checked_mul(passes)
    }
}
