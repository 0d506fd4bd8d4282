package dev.gpuprof.agent;

/** A reason why gpuprof cannot run here. The message names the cause and the fix. */
final class SetupException extends Exception {
  private static final long serialVersionUID = 1;

  SetupException(String message) {
    super(message);
  }
}
