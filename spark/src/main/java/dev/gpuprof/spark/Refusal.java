package dev.gpuprof.spark;

/** A failure whose message is written for the user. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  Refusal(String message) {
    super(message);
  }
}
