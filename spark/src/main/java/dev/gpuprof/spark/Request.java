package dev.gpuprof.spark;

/**
 * What an executor asks the driver. A message is an array of strings that begins with one of these
 * names, and so is no class that Spark's RPC would have to find in {@code --jars}.
 */
enum Request {
  /** With the executor's id, which the driver then waits for at the end. Gives nothing. */
  HELLO,
  /** Gives the application's id, or nothing if it has none yet. */
  APPLICATION,
  /** Gives the run's folder, nothing if it is not made yet, or an empty text if that has failed. */
  FOLDER,
  /** With a stage and its attempt. Gives its name and any job, or nothing if not known yet. */
  STAGE,
  /** Gives the driver's time in Unix nanoseconds. */
  CLOCK,
  /** With the executor's id and how many ended tasks its copy holds whole. Gives nothing. */
  COPIED,
  /** With the executor's id and why it is not profiled. Gives nothing. */
  REFUSED,
  /** With the executor's id and, if its copy is incomplete, why. Gives nothing. */
  GOODBYE
}
