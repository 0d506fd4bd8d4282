package dev.gpuprof.agent;

import java.io.IOException;
import org.objectweb.asm.ClassTooLargeException;
import org.objectweb.asm.MethodTooLargeException;

/** Says why a class was left as it is, and what to do about it. */
final class SkipReason {
  static final String MALFORMED = "its class file is malformed";

  private static final String TOO_NEW = "Unsupported class file version ";

  private SkipReason() {}

  static String of(Throwable e) {
    if (e instanceof MethodTooLargeException) {
      return "its method "
          + ((MethodTooLargeException) e).getMethodName()
          + " would exceed the JVM's limit of 64 KB. Split that method, or leave it out with"
          + " exclude=";
    }
    if (e instanceof ClassTooLargeException) {
      return "its constant pool would exceed the JVM's limit. Split the class";
    }
    String message = String.valueOf(e.getMessage());
    if (e instanceof IllegalArgumentException && message.startsWith(TOO_NEW)) {
      return "class file version "
          + message.substring(TOO_NEW.length())
          + " is too new for this gpuprof. Upgrade gpuprof, or compile with a lower --release";
    }
    if (e instanceof IOException) {
      return message;
    }
    return MALFORMED + ", or has code that gpuprof cannot follow (" + e + ")";
  }
}
