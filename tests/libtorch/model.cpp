// A TorchScript classifier and its optimizer. resnet.py makes the same calls from Python.
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/zeros_like.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include "bridge.h"

namespace {

constexpr double MOMENTUM = 0.9, LEARNING_RATE = 0.001;

struct Model {
  torch::jit::Module module;
  std::vector<at::Tensor> parameters, velocities;

  // The JIT would fuse operators after a few calls. One of its two switches is per thread.
  at::Tensor forward(jlong images) {
    torch::jit::getProfilingMode() = false;
    torch::jit::setGraphExecutorOptimize(false);
    return module.forward({tensor_of(images)}).toTensor();
  }
};

Model &model_of(jlong handle) { return *reinterpret_cast<Model *>(handle); }

}  // namespace

NATIVE(jlong, load, jstring path, jboolean training) {
  return guarded(env, [&] {
    auto *model = new Model{torch::jit::load(text_of(env, path), device), {}, {}};
    model->module.train(training);
    for (const at::Tensor &parameter : model->module.parameters()) {
      model->parameters.push_back(parameter);
      if (training) model->velocities.push_back(at::zeros_like(parameter));
    }
    return reinterpret_cast<jlong>(model);
  });
}

NATIVE(void, infer, jlong model, jlong images) {
  guarded(env, [&] {
    at::NoGradGuard no_gradients;
    model_of(model).forward(images);
  });
}

NATIVE(jlong, loss, jlong model, jlong images, jlong labels) {
  return guarded(env, [&] {
    return handle_of(at::cross_entropy_loss(model_of(model).forward(images), tensor_of(labels)));
  });
}

// One step of gradient descent with momentum, which also drops the gradients.
NATIVE(void, update, jlong handle) {
  guarded(env, [&] {
    Model &model = model_of(handle);
    at::NoGradGuard no_gradients;
    std::vector<at::Tensor> gradients;
    for (at::Tensor &parameter : model.parameters)
      gradients.push_back(std::exchange(parameter.mutable_grad(), {}));
    at::_foreach_mul_(model.velocities, MOMENTUM);
    at::_foreach_add_(model.velocities, gradients);
    at::_foreach_add_(model.parameters, model.velocities, -LEARNING_RATE);
  });
}
