import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.Base64;
import java.util.concurrent.Callable;

/** Prints what a program could tell a rewritten class by. */
final class Observed {
  private Observed() {}

  static void failure(Callable<?> work) {
    try {
      throw new AssertionError("it gave " + work.call());
    } catch (Exception e) {
      e.printStackTrace(System.out);
    }
  }

  /** The bytes hold each class's serialVersionUID, and the method behind a lambda. */
  @SuppressWarnings("unchecked")
  static <T> T serialized(T value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(value);
      out.flush();
      System.out.println(Base64.getEncoder().encodeToString(bytes.toByteArray()));
      return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new AssertionError(e);
    }
  }
}
