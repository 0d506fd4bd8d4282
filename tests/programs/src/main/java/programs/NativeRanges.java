package programs;

import dev.gpuprof.GpuRegion;

/** Calls a native library that opens each kind of NVTX range once. */
final class NativeRanges {
  private NativeRanges() {}

  public static void main(String[] args) throws Exception {
    Stream stream = Stream.onDevice(0);
    callLibrary(stream);
    Nvtx.pushWide();
    Nvtx.pop();
    Nvtx.mark("native mark");

    long library = Nvtx.createDomain("library");
    Nvtx.pushRegisteredIn(library, "registered");
    stream.launch(3);
    Nvtx.popIn(library);

    // Each domain has a stack of its own, so these two cross.
    Nvtx.pushIn(library, "crossing");
    Nvtx.push("crossed");
    Nvtx.popIn(library);
    stream.launch(4);
    Nvtx.pop();

    // One pop too many must not end the Java region around it.
    Regions.in(
        "unbalanced",
        () -> {
          Nvtx.pop();
          stream.launch(5);
        });

    long plain = Nvtx.start("started");
    long inDomain = Nvtx.startIn(library, "started");
    Tasks.runAll(1, Thread::new, task -> Nvtx.end(plain));
    Nvtx.endIn(library, inDomain);
    stream.synchronize();
  }

  @GpuRegion("java")
  private static void callLibrary(Stream stream) {
    Nvtx.push("native");
    stream.launch(1);
    Nvtx.pop();
    stream.launch(2);
  }
}
