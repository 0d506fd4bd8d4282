package search;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The files of all-MiniLM-L6-v2, by the Sentence Transformers project, under the Apache License
 * 2.0: https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2
 */
final class ModelFiles {
  static final String NAME = "all-MiniLM-L6-v2";

  private static final String VOCABULARY_SHA256 =
      "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3";
  private static final String WEIGHTS_SHA256 =
      "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db";
  private static final int TIMEOUT_MS = 300_000;

  final Path vocabulary;
  final Path weights;

  private ModelFiles(Path vocabulary, Path weights) {
    this.vocabulary = vocabulary;
    this.weights = weights;
  }

  static Path defaultFolder() {
    return Path.of(System.getProperty("user.home"), ".cache", "gpuprof", "models", NAME);
  }

  /** Downloads what the folder lacks. The exception's message is meant for the user. */
  static ModelFiles fetch(Path folder) throws IOException {
    return new ModelFiles(
        fetch(folder.resolve("vocab.txt"), VOCABULARY_SHA256),
        fetch(folder.resolve("model.safetensors"), WEIGHTS_SHA256));
  }

  private static Path fetch(Path file, String checksum) throws IOException {
    if (!Files.exists(file)) {
      download(file, checksum);
    } else if (!sha256(file).equals(checksum)) {
      throw new IOException(
          file + " is damaged or belongs to another model. Delete it, or choose another --model.");
    }
    return file;
  }

  private static void download(Path file, String checksum) throws IOException {
    String hub = System.getenv().getOrDefault("HF_ENDPOINT", "https://huggingface.co");
    String url = hub + "/sentence-transformers/" + NAME + "/resolve/main/" + file.getFileName();
    System.out.println("Downloading " + url);
    // Under another name until it is whole and right, so that a broken download is never used.
    Path part = file.resolveSibling(file.getFileName() + "." + ProcessHandle.current().pid());
    try {
      Files.createDirectories(file.toAbsolutePath().getParent());
      URLConnection connection = URI.create(url).toURL().openConnection();
      connection.setConnectTimeout(TIMEOUT_MS);
      connection.setReadTimeout(TIMEOUT_MS);
      try (InputStream body = connection.getInputStream()) {
        Files.copy(body, part, StandardCopyOption.REPLACE_EXISTING);
      }
      if (!sha256(part).equals(checksum)) {
        throw new IOException("its SHA-256 is not " + checksum);
      }
      Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException | IllegalArgumentException e) {
      part.toFile().delete();
      throw new IOException(
          String.format(
              "Could not download %s to %s (%s).%nSet HF_ENDPOINT to a mirror, or pass --model with"
                  + " a folder that holds the model's vocab.txt and model.safetensors.",
              url, file, e),
          e);
    }
  }

  private static String sha256(Path file) throws IOException {
    try (DigestInputStream bytes =
        new DigestInputStream(Files.newInputStream(file), MessageDigest.getInstance("SHA-256"))) {
      bytes.transferTo(OutputStream.nullOutputStream());
      return String.format("%064x", new BigInteger(1, bytes.getMessageDigest().digest()));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
