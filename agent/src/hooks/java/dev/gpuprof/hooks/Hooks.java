package dev.gpuprof.hooks;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What rewritten code calls. The recorder defines this class in the bootstrap loader and registers
 * its native methods, so it must stay one class file that uses JDK types only.
 *
 * <p>A hook that runs out of stack or heap drops its event: the program would not have made that
 * call, so it must not see the error.
 */
public final class Hooks {
  private static final int MAX_CACHED_NAMES = 65_536;
  private static final int MAX_CACHED_NAME_LENGTH = 256;

  /** One more character than the recorder keeps, so that it still counts the name as cut. */
  private static final int MAX_PASSED_NAME_LENGTH = 1_025;

  private static final ConcurrentHashMap<String, Integer> NAME_IDS = new ConcurrentHashMap<>();
  private static final String[] ASCII = new String[128];

  /** Whether events are wanted: all that a hook reads while they are not. The recorder sets it. */
  private static volatile boolean active;

  // A site is a name that is known when a class is rewritten. It takes a place in the recorder's
  // name table on first use, because most methods that a pattern matches never run. SITES guards
  // every write.
  private static final Map<String, Integer> SITES = new HashMap<>();
  private static String[] siteNames = new String[256];
  private static volatile int[] siteIds = new int[256];

  /** One less than the number of tokens that can be parked at a time. */
  public static final int PARKED_MASK = 63;

  /**
   * A ring of tokens whose end found no stack left; the next hook that has some ends them. It is
   * public because code that cannot make a call writes to it. Threads that overflow at the same
   * moment may lose a token, but never end one twice.
   */
  public static final long[] PARKED = new long[PARKED_MASK + 1];

  /** How many tokens have been parked, ever. */
  public static volatile int parkedCount;

  /** The value of {@link #parkedCount} when the ring was last emptied. */
  private static int parkedSeen;

  private Hooks() {}

  // For the agent.

  public static void initialize() {
    connect0();
  }

  /** Returns the constant that stands for a region's or a parameter's name in rewritten code. */
  public static int site(String name) {
    synchronized (SITES) {
      Integer known = SITES.get(name);
      if (known != null) {
        return known;
      }
      int site = SITES.size();
      if (site == siteIds.length) {
        siteNames = Arrays.copyOf(siteNames, 2 * site);
        siteIds = Arrays.copyOf(siteIds, 2 * site);
      }
      siteNames[site] = name;
      SITES.put(name, site);
      return site;
    }
  }

  public static void classSkipped(String className, String reason) {
    classSkipped0(className, reason);
  }

  public static void notice(String text) {
    notice0(text);
  }

  // For rewritten methods. Each token is 0 or must reach end() once.

  public static long enter(int site) {
    return active ? enterSite(site, false) : 0;
  }

  public static long enterStep(int site) {
    return active ? enterSite(site, true) : 0;
  }

  /** Once this is running it throws nothing, so an overflow tells the caller to park the token. */
  public static void end(long token) {
    if (token == 0) {
      return;
    }
    try {
      end0(token);
    } catch (VirtualMachineError e) {
      PARKED[parkedCount & PARKED_MASK] = token;
      parkedCount++;
      return;
    }
    if (parkedCount != parkedSeen) {
      try {
        endParked();
      } catch (VirtualMachineError e) {
        // Still too deep.
      }
    }
  }

  /** As {@link #end}, in the method of a library that finishes an iteration. */
  public static void endWithStep(long token) {
    end(token);
    if (active) {
      try {
        step0(true);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void argument(long token, int site, long value) {
    if (token != 0) {
      try {
        argLong0(siteId(site), value);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void argument(long token, int site, double value) {
    if (token != 0) {
      try {
        argDouble0(siteId(site), value);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void argument(long token, int site, boolean value) {
    if (token != 0) {
      try {
        argBoolean0(siteId(site), value);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void argument(long token, int site, char value) {
    if (token != 0) {
      try {
        argText0(siteId(site), text(value));
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void argument(long token, int site, String value) {
    if (token != 0) {
      try {
        argText0(siteId(site), value);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void arrayArgument(long token, int site, Object array) {
    if (token != 0) {
      try {
        argLength0(siteId(site), array == null ? -1 : Array.getLength(array));
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  // For dev.gpuprof.AgentBridge, which documents them. It also calls end().

  public static boolean present() {
    return true;
  }

  public static long begin(String name) {
    try {
      return active ? open(nameId(name), false) : 0;
    } catch (VirtualMachineError e) {
      return 0;
    }
  }

  public static void mark(String name) {
    if (active) {
      try {
        mark0(nameId(name));
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void counter(String name, long value) {
    if (active) {
      try {
        counter0(nameId(name), value);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void step() {
    if (active) {
      try {
        step0(false);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void span(String name, long startNanos, long endNanos) {
    if (active) {
      try {
        span0(nameId(name), startNanos, endNanos);
      } catch (VirtualMachineError e) {
        // Dropped.
      }
    }
  }

  public static void setRecording(boolean on) {
    try {
      setRecording0(on);
    } catch (VirtualMachineError e) {
      // Nothing has changed.
    }
  }

  public static Object handOff() {
    try {
      long handOff = active ? handOff0() : 0;
      return handOff == 0 ? null : new Object[] {handOff, openNames0()};
    } catch (VirtualMachineError e) {
      return null;
    }
  }

  public static long adopt(Object handOff) {
    try {
      Object[] parts = (Object[]) handOff;
      return active ? adopt0((Long) parts[0], (int[]) parts[1]) : 0;
    } catch (VirtualMachineError e) {
      return 0;
    }
  }

  public static String[] ask(String question) {
    try {
      return ask0(question);
    } catch (VirtualMachineError e) {
      return null;
    }
  }

  private static long enterSite(int site, boolean step) {
    try {
      return open(siteId(site), step);
    } catch (VirtualMachineError e) {
      return 0;
    }
  }

  private static long open(int name, boolean step) {
    if (parkedCount != parkedSeen) {
      endParked();
    }
    return begin0(name, step);
  }

  private static void endParked() {
    synchronized (PARKED) {
      int count = parkedCount;
      for (int i = 0; i < PARKED.length; i++) {
        long token = PARKED[i];
        if (token != 0) {
          end0(token);
          PARKED[i] = 0;
        }
      }
      parkedSeen = count;
    }
  }

  private static int siteId(int site) {
    int id = siteIds[site];
    return id != 0 ? id : internSite(site);
  }

  private static int internSite(int site) {
    synchronized (SITES) {
      int id = intern0(siteNames[site]);
      siteIds[site] = id;
      return id;
    }
  }

  private static int nameId(String name) {
    String text = name == null ? "null" : name;
    if (text.length() > MAX_CACHED_NAME_LENGTH) {
      return intern0(text.substring(0, Math.min(text.length(), MAX_PASSED_NAME_LENGTH)));
    }
    Integer known = NAME_IDS.get(text);
    if (known != null) {
      return known;
    }
    int id = intern0(text);
    if (id != 0 && NAME_IDS.size() < MAX_CACHED_NAMES) {
      NAME_IDS.put(text, id);
    }
    return id;
  }

  private static String text(char value) {
    if (value >= ASCII.length) {
      return String.valueOf(value);
    }
    String text = ASCII[value];
    if (text == null) {
      text = String.valueOf(value);
      ASCII[value] = text;
    }
    return text;
  }

  /** Returns 0, which is also a usable id, once the table is full. */
  private static native int intern0(String name);

  private static native long begin0(int name, boolean step);

  private static native void end0(long token);

  private static native void argLong0(int key, long value);

  private static native void argDouble0(int key, double value);

  private static native void argBoolean0(int key, boolean value);

  private static native void argText0(int key, String value);

  private static native void argLength0(int key, int length);

  private static native void mark0(int name);

  private static native void counter0(int name, long value);

  private static native void step0(boolean byLibrary);

  private static native void span0(int name, long startNanos, long endNanos);

  private static native long handOff0();

  /** The names to repeat as NVTX ranges on the worker; null unless an outside tool listens. */
  private static native int[] openNames0();

  private static native long adopt0(long handOff, int[] names);

  private static native void setRecording0(boolean on);

  private static native void connect0();

  private static native String[] ask0(String question);

  private static native void classSkipped0(String className, String reason);

  private static native void notice0(String text);
}
