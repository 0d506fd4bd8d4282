package programs;

import static programs.Regions.in;
import static programs.Sites.at;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** Allocates and frees known sizes. The argument names the scenario. */
final class Allocations {
  private static final long GRANULE = 2 << 20;
  private static final long MORE_THAN_ANY_GPU = 1L << 40;

  private final Stream stream = Stream.onDevice(0);
  private final long gpu = stream.device;
  private final long queue = stream.handle;

  private Allocations() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Allocations.class.getDeclaredMethod(args[0]).invoke(new Allocations());
  }

  void kinds() {
    long pool = Driver.createPool(gpu, 0);
    LongConsumer free = address -> Driver.free(gpu, address);
    LongConsumer freeAsync = address -> Driver.freeAsync(gpu, queue, address);
    LongConsumer freePerThread = address -> Driver.freePerThread(gpu, address);
    LongConsumer release = handle -> Driver.releasePhysical(gpu, handle);
    LongConsumer freePinned = address -> Driver.freePinned(gpu, address);

    thrice("plain", free, () -> Driver.allocateDevice(gpu, at("plain", 1_000_003)));
    thrice("rows", free, () -> Driver.allocateRows(gpu, at("rows", 1000), 301));
    thrice("async", freeAsync, () -> Driver.allocateAsync(gpu, queue, at("async", 2_000_003)));
    thrice("thread", freePerThread, () -> Driver.allocatePerThread(gpu, at("thread", 70_001)));
    thrice("pool", free, () -> Driver.allocateFromPool(gpu, queue, pool, at("pool", 3_000_017)));
    thrice("virtual", release, () -> Driver.createPhysical(gpu, 0, at("virtual", 2 * GRANULE)));
    thrice("managed", free, () -> Driver.allocateManaged(gpu, at("managed", 500_009)));
    thrice("pinned", freePinned, () -> Driver.allocatePinned(gpu, at("pinned", 600_011)));
    thrice("portable", freePinned, () -> Driver.allocatePortable(gpu, at("portable", 700_001)));
    thrice("registered", address -> Driver.unregister(gpu, address), this::register);
  }

  private long register() {
    long address = Driver.allocatePageable(1 << 20);
    Driver.register(gpu, address, at("registered", 800_011));
    return address;
  }

  /** Allocates three times, and frees the last. */
  private void thrice(String region, LongConsumer free, LongSupplier allocate) {
    in(
        region,
        () -> {
          allocate.getAsLong();
          allocate.getAsLong();
          long last = allocate.getAsLong();
          Driver.synchronizeDevice(gpu);
          free.accept(last);
        });
  }

  void peak() {
    long early = Driver.allocateDevice(gpu, at("early", 9_000_000));
    Driver.free(gpu, early);
    in("weights", () -> Driver.allocateDevice(gpu, at("weights", 5_000_000)));
    in("burst", this::burst);
    in("late", () -> Driver.allocateDevice(gpu, at("late", 7_000_000)));
  }

  private void burst() {
    long[] addresses = new long[4];
    for (int i = 0; i < addresses.length; i++) {
      addresses[i] = Driver.allocateDevice(gpu, at("burst", 2_000_000));
    }
    for (long address : addresses) {
      Driver.free(gpu, address);
    }
  }

  /** Each region is named for what becomes of its physical memory. */
  void mappings() {
    in("released", () -> Driver.releasePhysical(gpu, mapped(1, reserve(1))));
    in("unmapped", () -> unmapOnly(2));
    in("released, unmapped", () -> releaseAndUnmap(3, 0, 1));
    in("retained, released, unmapped", () -> releaseAndUnmap(4, 1, 1));
    in("retained, released twice, unmapped", () -> releaseAndUnmap(5, 1, 2));
    in("unmapped together", this::unmapTogether);
  }

  private long reserve(int granules) {
    return Driver.reserveAddresses(gpu, granules * GRANULE);
  }

  private long mapped(int granules, long address) {
    long handle = Driver.createPhysical(gpu, 0, granules * GRANULE);
    Driver.map(gpu, address, granules * GRANULE, handle);
    return handle;
  }

  private void unmapOnly(int granules) {
    long address = reserve(granules);
    mapped(granules, address);
    Driver.unmap(gpu, address, granules * GRANULE);
  }

  private void releaseAndUnmap(int granules, int retains, int releases) {
    long address = reserve(granules);
    long handle = mapped(granules, address);
    for (int i = 0; i < retains; i++) {
      handle = Driver.retainPhysical(gpu, address + GRANULE);
    }
    for (int i = 0; i < releases; i++) {
      Driver.releasePhysical(gpu, handle);
    }
    Driver.unmap(gpu, address, granules * GRANULE);
  }

  private void unmapTogether() {
    long address = reserve(2);
    long first = mapped(1, address);
    long second = mapped(1, address + GRANULE);
    Driver.unmap(gpu, address, 2 * GRANULE);
    Driver.releasePhysical(gpu, first);
    Driver.releasePhysical(gpu, second);
  }

  /** Each allocation is freed by another thread, and so the driver gives its address out again. */
  void threads() throws InterruptedException {
    for (int i = 0; i < 100; i++) {
      long address = Driver.allocateDevice(gpu, 100_003);
      Thread cleaner = new Thread(() -> in("cleaner", () -> Driver.free(gpu, address)));
      cleaner.start();
      cleaner.join();
    }
    Thread keeper = new Thread(() -> in("keeper", () -> Driver.allocateDevice(gpu, at("kept", 7))));
    keeper.start();
    keeper.join();
  }

  void context() {
    in("primary", () -> Driver.allocateDevice(gpu, 1_000_003));
    long doomed = Driver.createContext(0);
    in("plain", () -> Driver.allocateDevice(doomed, 5_000_011));
    in("managed", () -> Driver.allocateManaged(doomed, 500_009));
    in("pinned", () -> Driver.allocatePinned(doomed, 600_011));
    in("async", () -> Driver.allocateAsync(doomed, 0, 3_000_017));
    in("virtual", () -> Driver.createPhysical(doomed, 0, GRANULE));
    Driver.synchronizeDevice(doomed);
    Driver.destroyContext(doomed);
  }

  void restart() {
    in("kept", () -> Driver.allocateDevice(gpu, at("kept", 3_000_017)));
    long freedInTheGap = Driver.allocateDevice(gpu, 1_000_003);
    long freedLater = Driver.allocateDevice(gpu, 2_000_003);
    GpuProf.stop();
    Driver.free(gpu, freedInTheGap);
    GpuProf.start();
    Driver.free(gpu, freedLater);
    in("new", () -> Driver.allocateDevice(gpu, at("new", 500_009)));
  }

  void leak() {
    in("weights", () -> Driver.allocateDevice(gpu, at("weights", 50_000_000)));
    for (int i = 0; i < 20; i++) {
      step();
    }
  }

  @GpuRegion(value = "step", step = true)
  private void step() {
    long scratch = Driver.allocateDevice(gpu, at("scratch", 4_000_000));
    Driver.allocateDevice(gpu, at("leak", 1_000_003));
    stream.launch(1);
    stream.synchronize();
    Driver.free(gpu, scratch);
  }

  void exhaust() {
    in("small", () -> Driver.allocateDevice(gpu, at("small", 1_000_003)));
    in("large", () -> Driver.allocateDevice(gpu, at("large", 300_000_007)));
    long later = Driver.allocateDevice(gpu, at("freed later", 20_000_003));
    for (int i = 0; i < 2; i++) {
      try {
        in("greedy", () -> Driver.allocateDevice(gpu, at("greedy", MORE_THAN_ANY_GPU)));
      } catch (IllegalStateException e) {
        System.out.println(e.getMessage());
      }
    }
    Driver.free(gpu, later);
  }

  /** Needs three devices. Device 0 is current for every call but the first. */
  void devices() {
    Stream third = Stream.onDevice(2);
    Driver.allocateDevice(third.device, 1_000_003);
    Driver.allocateAsync(gpu, third.handle, 2_000_003);
    Driver.allocateFromPool(gpu, queue, Driver.createPool(gpu, 1), 3_000_017);
    Driver.createPhysical(gpu, 1, GRANULE);
    Driver.allocateDevice(gpu, 500_009);
  }
}
