public class IdleAgent {
  public static void premain(String options) {}
}
