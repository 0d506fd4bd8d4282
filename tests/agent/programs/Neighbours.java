import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import net.bytebuddy.agent.ByteBuddyAgent;
import org.mockito.Mockito;

/** Calls one annotated method three times, while other tools rewrite its class. */
public class Neighbours {
  public static class Model {
    @GpuRegion
    public int forward(int x) {
      GpuProf.mark("in forward");
      return x > 0 ? x : -x;
    }

    public int size() {
      return 1;
    }
  }

  public static void main(String[] args) throws Exception {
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
