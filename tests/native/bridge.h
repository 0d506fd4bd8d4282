// What the native methods of programs.Driver share.
#pragma once

#include <jni.h>

#include "device.h"

#define NATIVE(type, name, ...) \
  JNIEXPORT type Java_programs_Driver_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)

// Makes the device's context current.
__attribute__((visibility("hidden"))) const Device *use(jlong handle);

// Throws an exception that names the error, if there is one.
__attribute__((visibility("hidden"))) void check(JNIEnv *env, CUresult result);
