import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import net.bytebuddy.agent.ByteBuddyAgent;
import org.mockito.Mockito;

/** Calls one annotated method three times, while other tools rewrite its class. */
public class Neighbours {
  private static boolean printsSpans;

  public static class Model {
    @GpuRegion
    public int forward(int x) {
      GpuProf.mark("in forward");
      if (printsSpans) {
        System.out.println(currentSpan());
      }
      return x > 0 ? x : -x;
    }

    public int size() {
      return 1;
    }
  }

  public static void main(String[] args) throws Exception {
    printsSpans = args[0].equals("spans");
    Model model = new Model();
    int sum = model.forward(1);
    if (args[0].equals("mockito")) {
      model = Mockito.spy(model);
      Mockito.doReturn(10).when(model).size();
      sum += model.forward(1);
    } else if (args[0].equals("redefine")) {
      Instrumentation instrumentation = ByteBuddyAgent.getInstrumentation();
      Capture capture = new Capture();
      instrumentation.addTransformer(capture, true);
      instrumentation.retransformClasses(Class.forName("dev.gpuprof.AgentBridge"), Model.class);
      sum += model.forward(1);
      instrumentation.redefineClasses(new ClassDefinition(Model.class, capture.rewritten));
    } else {
      sum += model.forward(1);
    }
    System.out.println(sum + model.forward(1) + model.size());
  }

  /** Its name, from the copy of the API that OpenTelemetry's agent brings. */
  private static Object currentSpan() {
    try {
      String api = "io.opentelemetry.javaagent.shaded.io.opentelemetry.api.trace.Span";
      Object span = Class.forName(api).getMethod("current").invoke(null);
      Method name = span.getClass().getMethod("getName");
      name.setAccessible(true);
      return name.invoke(span);
    } catch (ReflectiveOperationException e) {
      return e;
    }
  }

  /** Comes after gpuprof's transformer, so it sees the class with its region. */
  static class Capture implements ClassFileTransformer {
    byte[] rewritten;

    @Override
    public byte[] transform(
        ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] bytes) {
      if (type == Model.class) {
        rewritten = bytes.clone();
      }
      return null;
    }
  }
}
