package dev.gpuprof.agent;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The start of a class file: enough to rule out nearly every class in one pass over its constant
 * pool. Unlike ASM's reader it takes any class file version, so a class that is too new for ASM is
 * reported only if it has regions.
 */
final class ClassHeader {
  private static final byte[] ANNOTATION =
      RegionAnnotation.DESCRIPTOR.getBytes(StandardCharsets.ISO_8859_1);

  private static final int UTF8 = 1;
  private static final int LONG = 5;
  private static final int DOUBLE = 6;

  /** The size of a constant by its tag, without the text of a UTF8. 0 marks an unknown tag. */
  private static final byte[] CONSTANT_SIZES = {
    0, 3, 0, 5, 5, 9, 9, 3, 3, 5, 5, 5, 5, 0, 0, 4, 3, 5, 5, 3, 3
  };

  private static final int MAGIC = 0xCAFEBABE;

  final byte[] bytes;
  final String name;

  /** The superclass, if there is one, and then the interfaces. */
  final String[] supertypes;

  /** False means that nothing in the class is annotated. */
  final boolean mentionsAnnotation;

  private final int fieldsAt;

  ClassHeader(byte[] bytes) throws IOException {
    this.bytes = bytes;
    int[] offsets = new int[u2(8)];
    boolean mentions = false;
    int at = 10;
    for (int i = 1; i < offsets.length; i++) {
      int tag = bytes[at] & 0xFF;
      if (tag >= CONSTANT_SIZES.length || CONSTANT_SIZES[tag] == 0) {
        throw malformed("its constant pool has an entry of the unknown kind " + tag);
      }
      offsets[i] = at + 1;
      at += CONSTANT_SIZES[tag];
      if (tag == UTF8) {
        int length = u2(at - 2);
        mentions |=
            length == ANNOTATION.length
                && Arrays.equals(bytes, at, at + length, ANNOTATION, 0, length);
        at += length;
      } else if (tag == LONG || tag == DOUBLE) {
        i++;
      }
    }
    mentionsAnnotation = mentions;
    name = className(offsets, at + 2);
    int superclasses = u2(at + 4) == 0 ? 0 : 1;
    supertypes = new String[superclasses + u2(at + 6)];
    for (int i = 0; i < supertypes.length; i++) {
      supertypes[i] =
          className(offsets, i < superclasses ? at + 4 : at + 8 + 2 * (i - superclasses));
    }
    fieldsAt = at + 8 + 2 * u2(at + 6);
  }

  /** ASM looks at neither end of a file, and would mend one that the JVM refuses. */
  void requireWholeFile() throws IOException {
    int methodsAt = afterMembers(fieldsAt);
    if (u4(0) != MAGIC || afterAttributes(afterMembers(methodsAt)) != bytes.length) {
      throw malformed("it does not start or end as one must");
    }
  }

  private int afterMembers(int start) {
    int at = start + 2;
    for (int left = u2(start); left > 0; left--) {
      at = afterAttributes(at + 6);
    }
    return at;
  }

  private int afterAttributes(int start) {
    int at = start + 2;
    for (int left = u2(start); left > 0; left--) {
      at += 6 + u4(at + 2);
    }
    return at;
  }

  private static IOException malformed(String detail) {
    return new IOException(SkipReason.MALFORMED + ": " + detail);
  }

  private String className(int[] offsets, int reference) throws IOException {
    int text = offsets[u2(offsets[u2(reference)])];
    int length = u2(text);
    for (int i = 0; i < length; i++) {
      if (bytes[text + 2 + i] < 0) {
        return new DataInputStream(new ByteArrayInputStream(bytes, text, length + 2)).readUTF();
      }
    }
    return new String(bytes, text + 2, length, StandardCharsets.ISO_8859_1);
  }

  private int u4(int at) {
    return u2(at) << 16 | u2(at + 2);
  }

  private int u2(int at) {
    return (bytes[at] & 0xFF) << 8 | bytes[at + 1] & 0xFF;
  }
}
