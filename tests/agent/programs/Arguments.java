import dev.gpuprof.GpuRegion;

public class Arguments {
  @GpuRegion(value = "numbers", args = true)
  void numbers(byte tiny, long big, short small, double fine, int count, float rough) {
    count = -1;
  }

  @GpuRegion(value = "others", args = true)
  static void others(boolean flag, char letter, String text, Object skipped, float[][] matrix) {}

  @GpuRegion(value = "extremes", args = true)
  static void extremes(double undefined, char letter, String nothing, int... none) {}

  @GpuRegion("unasked")
  static void unasked(int count) {}

  public static void main(String[] args) {
    new Arguments().numbers((byte) -1, Long.MIN_VALUE, (short) 300, 0.1, 7, 0.5f);
    Object mustNotBeCalled =
        new Object() {
          @Override
          public String toString() {
            throw new AssertionError();
          }
        };
    others(true, 'T', "a \"b\" 猫😀", mustNotBeCalled, new float[3][9]);
    extremes(Double.NaN, 'é', null, (int[]) null);
    unasked(1);
  }
}
