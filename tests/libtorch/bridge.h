// What the native methods of programs.Torch share. They are in two files so that the two compile at
// once.
#pragma once

#include <ATen/core/Tensor.h>
#include <jni.h>

#include <exception>
#include <string>

#define NATIVE(type, name, ...) \
  extern "C" JNIEXPORT type Java_programs_Torch_##name(JNIEnv *env, jclass, ##__VA_ARGS__)

extern c10::Device device;

inline jlong handle_of(at::Tensor tensor) {
  return reinterpret_cast<jlong>(new at::Tensor(std::move(tensor)));
}

inline at::Tensor &tensor_of(jlong handle) { return *reinterpret_cast<at::Tensor *>(handle); }

inline std::string text_of(JNIEnv *env, jstring text) {
  const char *characters = env->GetStringUTFChars(text, nullptr);
  std::string copy = characters;
  env->ReleaseStringUTFChars(text, characters);
  return copy;
}

// Turns an exception of C++ into one of Java.
template <typename Body>
auto guarded(JNIEnv *env, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::exception &error) {
    env->ThrowNew(env->FindClass("java/lang/IllegalStateException"), error.what());
    return decltype(body())();
  }
}
