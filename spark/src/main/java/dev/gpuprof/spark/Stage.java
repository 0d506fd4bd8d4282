package dev.gpuprof.spark;

/** What only the driver knows of a stage's attempt. */
final class Stage {
  static final Stage UNKNOWN = new Stage(null, null);

  /** Either may be null. */
  final String name;

  final Integer job;

  Stage(String name, Integer job) {
    this.name = name;
    this.job = job;
  }

  static long key(int stage, int attempt) {
    return (long) stage << 32 | attempt;
  }

  static Stage fromFields(String[] fields) {
    return new Stage(fields[0], fields.length > 1 ? Integer.valueOf(fields[1]) : null);
  }

  String[] toFields() {
    return job == null ? new String[] {name} : new String[] {name, job.toString()};
  }
}
