package programs;

/** Runs its arguments as a child process, between two launches of its own. */
final class Parent {
  private Parent() {}

  public static void main(String[] args) throws Exception {
    Stream stream = Stream.onDevice(0);
    stream.launchIn("parent", 7);
    int code = new ProcessBuilder(args).inheritIO().start().waitFor();
    stream.launchIn("parent", 8);
    stream.synchronize();
    System.exit(code);
  }
}
