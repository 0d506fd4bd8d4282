// The native methods of programs.Nvtx: a library that marks its work with NVTX, as cuDF does.
#include <jni.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#define NATIVE(type, name, ...) \
  JNIEXPORT type Java_programs_Nvtx_##name(JNIEnv *env, jclass class, ##__VA_ARGS__)

// The copy lasts until this thread's next call, so a tool that kept the pointer would see it
// change.
static const char *text(JNIEnv *env, jstring string) {
  static __thread char copy[256];
  const char *chars = (*env)->GetStringUTFChars(env, string, NULL);
  snprintf(copy, sizeof copy, "%s", chars);
  (*env)->ReleaseStringUTFChars(env, string, chars);
  return copy;
}

static nvtxEventAttributes_t attributes(nvtxMessageType_t type, nvtxMessageValue_t message) {
  return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                 .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                 .messageType = type,
                                 .message = message};
}

static nvtxEventAttributes_t named(JNIEnv *env, jstring name) {
  return attributes(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){.ascii = text(env, name)});
}

NATIVE(void, push, jstring name) { nvtxRangePushA(text(env, name)); }

NATIVE(void, pushWide) { nvtxRangePushW(L"wide \u00e9\u4e16"); }

NATIVE(void, pop) { nvtxRangePop(); }

NATIVE(void, mark, jstring name) { nvtxMarkA(text(env, name)); }

NATIVE(jlong, start, jstring name) { return (jlong)nvtxRangeStartA(text(env, name)); }

NATIVE(void, end, jlong range) { nvtxRangeEnd((nvtxRangeId_t)range); }

NATIVE(jlong, createDomain, jstring name) { return (jlong)nvtxDomainCreateA(text(env, name)); }

NATIVE(void, pushIn, jlong domain, jstring name) {
  nvtxEventAttributes_t event = named(env, name);
  nvtxDomainRangePushEx((nvtxDomainHandle_t)domain, &event);
}

NATIVE(void, pushRegisteredIn, jlong domain, jstring name) {
  nvtxDomainHandle_t handle = (nvtxDomainHandle_t)domain;
  nvtxMessageValue_t message = {.registered = nvtxDomainRegisterStringA(handle, text(env, name))};
  nvtxEventAttributes_t event = attributes(NVTX_MESSAGE_TYPE_REGISTERED, message);
  nvtxDomainRangePushEx(handle, &event);
}

NATIVE(void, popIn, jlong domain) { nvtxDomainRangePop((nvtxDomainHandle_t)domain); }

NATIVE(jlong, startIn, jlong domain, jstring name) {
  nvtxEventAttributes_t event = named(env, name);
  return (jlong)nvtxDomainRangeStartEx((nvtxDomainHandle_t)domain, &event);
}

NATIVE(void, endIn, jlong domain, jlong range) {
  nvtxDomainRangeEnd((nvtxDomainHandle_t)domain, (nvtxRangeId_t)range);
}
