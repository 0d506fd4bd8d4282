// The native method of programs.NativeThreads: threads that the JVM did not start.
#include <pthread.h>

#include "bridge.h"

// In the order of programs.NativeThreads.Life.
enum { UNATTACHED, ATTACHED, DETACHED_AS_IT_DIES, LAUNCHES_AS_IT_DIES };

typedef struct {
  JavaVM *vm;
  jint life, width;
  jlong device, stream;
  const char *name;
  jobject task;
  CUresult result;
} Job;

static pthread_key_t last_words;

static void launch(Job *job) {
  CUfunction empty = use(job->device)->empty;
  job->result =
      cuLaunchKernel(empty, job->width, 1, 1, 1, 1, 1, 0, (CUstream)job->stream, NULL, NULL);
}

// JavaCPP and JNA detach their callbacks' threads like this.
static void as_it_dies(void *argument) {
  Job *job = argument;
  if (job->life == LAUNCHES_AS_IT_DIES) launch(job);
  if (job->life == DETACHED_AS_IT_DIES) (*job->vm)->DetachCurrentThread(job->vm);
}

static void run_attached(Job *job) {
  JNIEnv *env;
  JavaVMAttachArgs arguments = {JNI_VERSION_1_8, (char *)job->name, NULL};
  (*job->vm)->AttachCurrentThread(job->vm, (void **)&env, &arguments);
  jmethodID run = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, job->task), "run", "()V");
  (*env)->CallVoidMethod(env, job->task, run);
  if (job->life == ATTACHED) (*job->vm)->DetachCurrentThread(job->vm);
}

static void *live(void *argument) {
  Job *job = argument;
  pthread_setname_np(pthread_self(), job->name);
  pthread_setspecific(last_words, job);
  if (job->life == UNATTACHED) launch(job);
  if (job->life == ATTACHED || job->life == DETACHED_AS_IT_DIES) run_attached(job);
  return NULL;
}

static void create_key(void) { pthread_key_create(&last_words, as_it_dies); }

JNIEXPORT void Java_programs_NativeThreads_run(JNIEnv *env, jclass class, jint life, jstring name,
                                               jlong device, jlong stream, jint width,
                                               jobject task) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  Job job = {.life = life, .width = width, .device = device, .stream = stream};
  (*env)->GetJavaVM(env, &job.vm);
  job.name = (*env)->GetStringUTFChars(env, name, NULL);
  job.task = (*env)->NewGlobalRef(env, task);
  pthread_t thread;
  if (pthread_create(&thread, NULL, live, &job) == 0) pthread_join(thread, NULL);
  (*env)->DeleteGlobalRef(env, job.task);
  (*env)->ReleaseStringUTFChars(env, name, job.name);
  check(env, job.result);
}
