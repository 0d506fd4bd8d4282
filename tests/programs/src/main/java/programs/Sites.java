package programs;

/** Lets a program say where it allocates, so that a test need not trust the recorder for that. */
final class Sites {
  private Sites() {}

  /** Prints the label and the caller's line, and returns the size. Call it on the same line. */
  static long at(String label, long size) {
    StackTraceElement caller = new Throwable().getStackTrace()[1];
    System.out.printf(
        "site\t%s\t%s.%s(%s:%d)%n",
        label,
        caller.getClassName(),
        caller.getMethodName(),
        caller.getFileName(),
        caller.getLineNumber());
    return size;
  }
}
