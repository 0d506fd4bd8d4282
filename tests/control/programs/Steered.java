import dev.gpuprof.GpuProf;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import javax.management.JMException;
import javax.management.JMRuntimeException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;

/** Does what each line of its input says, and prints the answer and then the line's number. */
public final class Steered {
  private static final List<FileInputStream> FILES = new ArrayList<>();

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    int number = 0;
    for (String line = input.readLine(); !line.isEmpty(); line = input.readLine()) {
      System.out.println(obey(line.split(" ")));
      System.out.println("done " + ++number);
    }
  }

  private static Object obey(String[] words) throws Exception {
    switch (words[0]) {
      case "work":
        GpuProf.region(words[1]).close();
        return GpuProf.state().isRecording();
      case "dump":
        return GpuProf.dump().map(Object::toString).orElse("none");
      case "source":
        return GpuProf.state().source(words[1]).map(Object::toString).orElse("none");
      case "native":
        return Class.forName("programs.Natives").getMethod(words[1]).invoke(null);
      case "open-files":
        return openFiles();
      case "close-files":
        for (FileInputStream file : FILES) {
          file.close();
        }
        return FILES.size();
      default:
        return Jmx.obey(words);
    }
  }

  private static String openFiles() {
    try {
      while (true) {
        FILES.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException e) {
      return e.getMessage();
    }
  }

  /** Knows no class of the agent, as a console would not. */
  private static final class Jmx {
    static Object obey(String[] words) throws JMException {
      MBeanServer server = ManagementFactory.getPlatformMBeanServer();
      ObjectName name = new ObjectName("dev.gpuprof:type=GpuProf");
      try {
        switch (words[0]) {
          case "registered":
            return server.isRegistered(name);
          case "get":
            return flat(server.getAttribute(name, words[1]));
          case "startFor":
            Object[] seconds = {Long.parseLong(words[1])};
            return server.invoke(name, words[0], seconds, new String[] {"long"});
          default:
            return server.invoke(name, words[1], null, null);
        }
      } catch (JMRuntimeException e) {
        return e.getCause();
      }
    }

    private static Object flat(Object value) {
      StringJoiner parts = new StringJoiner("\t");
      if (value instanceof TabularData) {
        for (Object row : ((TabularData) value).values()) {
          CompositeData entry = (CompositeData) row;
          parts.add(entry.get("key") + "=" + flat(entry.get("value")));
        }
      } else if (value instanceof CompositeData) {
        CompositeData fields = (CompositeData) value;
        parts = new StringJoiner(";");
        for (String key : fields.getCompositeType().keySet()) {
          parts.add(key + ":" + fields.get(key));
        }
      } else {
        return value;
      }
      return parts;
    }
  }
}
