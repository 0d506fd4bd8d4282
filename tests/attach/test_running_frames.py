"""The JVM forgets the lines of calls that are under way when their class is retransformed."""

from agent.support import calls
from harness import compile_java, gpuprof

MAIN = """
public class Main {
  static class Work { static void run() {} }
  public static void main(String[] args) throws Exception {
    Work.run();
    System.out.println("waiting");
    System.in.read();
    Work.run();
    System.out.println(new Throwable().getStackTrace()[0]);
  }
}"""


def test_an_excluded_class_is_not_retransformed_and_keeps_its_lines(jvm):
    child = jvm.start("Main", classpath=compile_java({"Main.java": MAIN}), agent=False)
    child.await_line("waiting")
    options = f"out={child.out},gpu=off,include=*,exclude=Main"
    gpuprof("attach", child.pid, "--leave", "--options", options)
    child.send_line()
    run = child.wait()
    assert run.stdout == "waiting\nMain.main(Main.java:9)\n"
    assert calls(run) == {"Work.run": 1}
