// The native methods of programs.Driver: one driver call each, and an exception if it fails.
#include "bridge.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// What cuda.h makes of cuLaunchKernel in a program built with a default stream per thread.
extern __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;

// In the order of programs.Stream.LaunchCall.
enum { PLAIN, EXTENDED, COOPERATIVE, PER_THREAD };

// A virtual thread may move between any two calls, so each call makes its context current.
const Device *use(jlong handle) {
  static __thread const Device *current;
  const Device *device = (const Device *)handle;
  if (current != device) cuCtxSetCurrent(device->context);
  return current = device;
}

void check(JNIEnv *env, CUresult result) {
  if (result == CUDA_SUCCESS || (*env)->ExceptionCheck(env)) return;
  jclass failure = (*env)->FindClass(env, "java/lang/IllegalStateException");
  (*env)->ThrowNew(env, failure, error_name(result));
}

NATIVE(void, init) { check(env, cuInit(0)); }

NATIVE(jlong, processCpuNanos) { return process_cpu_ns(); }

NATIVE(void, forkChildThatExits) {
  pid_t child = fork();
  if (child == 0) exit(0);
  waitpid(child, NULL, 0);
}

NATIVE(jint, forkChildThatStays) {
  pid_t child = fork();
  if (child == 0) _exit((int)sleep(120));
  return child;
}

NATIVE(void, exitProcess, jint code) { exit(code); }

NATIVE(void, writeTo, jlong address) { *(volatile char *)address = 0; }

NATIVE(jlong, openDevice, jint ordinal) {
  Device *device = calloc(1, sizeof *device);
  check(env, device_open(device, ordinal));
  return (jlong)use((jlong)device);
}

NATIVE(jlong, createStream, jlong device) {
  CUstream stream = NULL;
  use(device);
  check(env, cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return (jlong)stream;
}

NATIVE(void, launchEmpty, jlong device, jlong handle, jint call, jint x, jint y, jint threads) {
  CUfunction empty = use(device)->empty;
  CUstream stream = (CUstream)handle;
  if (call == PLAIN) {
    check(env, cuLaunchKernel(empty, x, y, 1, threads, 1, 1, 0, stream, NULL, NULL));
  } else if (call == EXTENDED) {
    CUlaunchConfig config = {x, y, 1, threads, 1, 1, 0, stream, NULL, 0};
    check(env, cuLaunchKernelEx(&config, empty, NULL, NULL));
  } else if (call == COOPERATIVE) {
    check(env, cuLaunchCooperativeKernel(empty, x, y, 1, threads, 1, 1, 0, stream, NULL));
  } else {
    check(env, cuLaunchKernel_ptsz(empty, x, y, 1, threads, 1, 1, 0, stream, NULL, NULL));
  }
}

NATIVE(void, launchSpin, jlong device, jlong stream, jlong nanos) {
  void *arguments[] = {&nanos};
  CUfunction spin = use(device)->spin;
  check(env, cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, (CUstream)stream, arguments, NULL));
}

NATIVE(void, launchTile, jlong device, jlong stream, jlong out, jint dynamic_shared) {
  int source = 0;
  void *arguments[] = {&out, &source};
  CUfunction tile = use(device)->tile;
  check(env,
        cuLaunchKernel(tile, 5, 3, 2, 32, 4, 2, dynamic_shared, (CUstream)stream, arguments, NULL));
}

NATIVE(void, synchronizeStream, jlong device, jlong stream) {
  use(device);
  check(env, cuStreamSynchronize((CUstream)stream));
}

NATIVE(void, synchronizeDevice, jlong device) {
  use(device);
  check(env, cuCtxSynchronize());
}

NATIVE(jlong, recordEvent, jlong device, jlong stream) {
  CUevent event = NULL;
  use(device);
  check(env, cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  if (event) check(env, cuEventRecord(event, (CUstream)stream));
  return (jlong)event;
}

NATIVE(void, waitEvent, jlong device, jlong stream, jlong event) {
  use(device);
  check(env, cuStreamWaitEvent((CUstream)stream, (CUevent)event, 0));
}

NATIVE(void, synchronizeEvent, jlong device, jlong event) {
  use(device);
  check(env, cuEventSynchronize((CUevent)event));
}

NATIVE(void, beginCapture, jlong device, jlong stream) {
  use(device);
  check(env, cuStreamBeginCapture((CUstream)stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

// Unlike a global capture, it leaves other threads free to wait for their streams.
NATIVE(void, beginLocalCapture, jlong device, jlong stream) {
  use(device);
  check(env, cuStreamBeginCapture((CUstream)stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

NATIVE(jlong, endCapture, jlong device, jlong stream) {
  CUgraph graph = NULL;
  CUgraphExec executable = NULL;
  use(device);
  check(env, cuStreamEndCapture((CUstream)stream, &graph));
  if (!graph) return 0;
  check(env, cuGraphInstantiate(&executable, graph, 0));
  check(env, cuGraphDestroy(graph));
  return (jlong)executable;
}

NATIVE(void, launchGraph, jlong device, jlong stream, jlong graph) {
  use(device);
  check(env, cuGraphLaunch((CUgraphExec)graph, (CUstream)stream));
}

NATIVE(void, destroyGraph, jlong device, jlong graph) {
  use(device);
  check(env, cuGraphExecDestroy((CUgraphExec)graph));
}

NATIVE(void, uploadAndWait, jlong device, jlong to, jlong from, jlong bytes) {
  use(device);
  check(env, cuMemcpyHtoD(to, (void *)from, bytes));
}

NATIVE(void, downloadAndWait, jlong device, jlong to, jlong from, jlong bytes) {
  use(device);
  check(env, cuMemcpyDtoH((void *)to, from, bytes));
}

NATIVE(void, upload, jlong device, jlong stream, jlong to, jlong from, jlong bytes) {
  use(device);
  check(env, cuMemcpyHtoDAsync(to, (void *)from, bytes, (CUstream)stream));
}

NATIVE(void, download, jlong device, jlong stream, jlong to, jlong from, jlong bytes) {
  use(device);
  check(env, cuMemcpyDtoHAsync((void *)to, from, bytes, (CUstream)stream));
}

NATIVE(void, copy, jlong device, jlong stream, jlong to, jlong from, jlong bytes) {
  use(device);
  check(env, cuMemcpyDtoDAsync(to, from, bytes, (CUstream)stream));
}

NATIVE(void, copyToPeer, jlong device, jlong stream, jlong peer, jlong to, jlong from,
       jlong bytes) {
  CUcontext there = ((const Device *)peer)->context;
  CUcontext here = use(device)->context;
  check(env, cuMemcpyPeerAsync(to, there, from, here, bytes, (CUstream)stream));
}

NATIVE(void, fill, jlong device, jlong stream, jlong to, jbyte value, jlong bytes) {
  use(device);
  check(env, cuMemsetD8Async(to, (unsigned char)value, bytes, (CUstream)stream));
}
