package dev.gpuprof.gradle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import groovy.json.JsonSlurper;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.gradle.api.InvalidUserDataException;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.model.ObjectFactory;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.testfixtures.ProjectBuilder;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class AgentOptionsTest {
  private static final ObjectFactory OBJECTS = ProjectBuilder.builder().build().getObjects();

  /** The rows of the agent's own table, by key. */
  private static final Map<String, Map<?, ?>> TABLE = new TreeMap<>();

  /** Values for the options that neither a pattern nor their default suits. */
  private static final Map<String, String> SAMPLES =
      Map.of(
          "derive", "half=max(a.sum, 1)/2",
          "duration", "1min",
          "repeat", "forever",
          "keep", "30s+64MB",
          "dump_slow", "handle:1s",
          "executor", "e1",
          "host", "node");

  private final ProfileSettings project = OBJECTS.newInstance(ProfileSettings.class);
  private final ProfileSettings task = OBJECTS.newInstance(ProfileSettings.class);

  @BeforeAll
  static void askTheAgent() throws IOException {
    for (Object row : (List<?>) new JsonSlurper().parseText(gpuprof("options", "--json"))) {
      TABLE.put((String) ((Map<?, ?>) row).get("key"), (Map<?, ?>) row);
    }
  }

  @Test
  void theBlockHasExactlyTheAgentsOptions() {
    Set<String> properties =
        Arrays.stream(ProfileSettings.class.getDeclaredMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .map(Method::getName)
            .filter(name -> !name.equals("getRocm"))
            .collect(Collectors.toSet());
    assertEquals(
        TABLE.keySet().stream().map(AgentOptionsTest::getter).collect(Collectors.toSet()),
        properties);
  }

  @Test
  void rocmIsAValueOfGpuUnlessThatIsOff() {
    task.inherit(project, "task");
    project.getRocm().set(true);
    assertEquals(List.of("gpu=rocm"), AgentOptions.of(task));
    task.getGpu().set(false);
    assertEquals(List.of("gpu=false"), AgentOptions.of(task));
  }

  @Test
  void eachOptionOfTheProjectReachesATasksAgentWhichAcceptsIt() throws Exception {
    task.inherit(project, "task");
    List<String> keys =
        TABLE.keySet().stream().filter(key -> !key.equals("out")).collect(Collectors.toList());
    for (String key : keys) {
      setSomeValue(key);
    }
    List<String> pairs = AgentOptions.of(task);
    assertEquals(
        keys, pairs.stream().map(pair -> pair.split("=")[0]).sorted().collect(Collectors.toList()));
    // Steps and a region can't both decide when to record.
    for (String leftOut : List.of("during=.*", ".*_steps=.*")) {
      String rest =
          pairs.stream().filter(pair -> !pair.matches(leftOut)).collect(Collectors.joining(","));
      assertEquals("", gpuprof("options", "--check=" + rest));
    }
  }

  @Test
  void theManualListsEachProperty() throws IOException {
    String manual = Files.readString(Path.of(System.getProperty("gpuprof.manual")));
    for (String key : TABLE.keySet()) {
      assertTrue(manual.contains("`" + camelCase(key) + "`"), key);
    }
  }

  @Test
  void whatIsNotSetIsLeftToTheAgent() {
    task.inherit(project, "task");
    assertEquals(List.of(), AgentOptions.of(task));
  }

  @Test
  void aTaskReplacesValuesAndAddsPatterns() {
    task.inherit(project, "task");
    task.getMemory().set("stacks");
    task.getInclude().add("b.*");
    project.getMemory().set("off");
    project.getInclude().add("a.*");
    assertEquals(List.of("memory=stacks", "include=a.*", "include=b.*"), AgentOptions.of(task));
  }

  @Test
  void aTaskReplacesLimitsAndAddsBudgets() {
    task.inherit(project, "task");
    project.getBudgets().region("a=b", region -> region.getLaunches().set(1L));
    project.getBudgets().getPeakMemory().getHostTensors().set("1GB");
    task.getBudgets().region("a=b", region -> region.getLaunches().set(2L));
    task.getBudgets().region("a=b", region -> region.getGpuTimePerCall().set("1ms"));
    assertEquals(
        List.of(
            "--launches=a=b=2", "--peak-memory=host_tensors=1GB", "--gpu-time-per-call=a=b=1ms"),
        task.getBudgets().arguments());
  }

  @Test
  void aFoldersNameStaysText() {
    assertEquals("out=\"/a,b/100%%p/fork-%p\"", AgentOptions.out(Path.of("/a,b/100%p"), "fork-%p"));
    assertEquals("out='/say \"a,b\"'", AgentOptions.out(Path.of("/say \"a,b\""), ""));
    assertThrows(InvalidUserDataException.class, () -> AgentOptions.out(Path.of("/'a',\"b\""), ""));
  }

  @SuppressWarnings("unchecked")
  private void setSomeValue(String key) throws ReflectiveOperationException {
    Method getter = ProfileSettings.class.getMethod(getter(key));
    Object property = getter.invoke(project);
    boolean isSwitch = key.equals("gpu") || TABLE.get(key).get("syntax").equals("on|off");
    assertEquals(isSwitch, getter.getGenericReturnType().getTypeName().contains("Boolean"), key);
    if (property instanceof ListProperty) {
      ((ListProperty<String>) property).add(SAMPLES.getOrDefault(key, "com.acme.*"));
    } else if (SAMPLES.containsKey(key)) {
      ((Property<String>) property).set(SAMPLES.get(key));
    } else if (property instanceof RegularFileProperty) {
      ((RegularFileProperty) property).set(new File("/a, b"));
    } else if (TABLE.get(key).get("syntax").toString().matches("N|CYCLES")) {
      ((Property<Integer>) property).set(key.equals("thread_trace_cu") ? 2 : 64);
    } else if (key.equals("gpu")) {
      ((Property<Boolean>) property).set(true);
    } else if (TABLE.get(key).get("syntax").equals("SIZE")) {
      ((Property<String>) property).set("64MB");
    } else {
      ((Property<Object>) property).set(isSwitch ? false : TABLE.get(key).get("default"));
    }
  }

  private static String camelCase(String key) {
    return Pattern.compile("_(.)")
        .matcher(key)
        .replaceAll(m -> m.group(1).toUpperCase(Locale.ROOT));
  }

  private static String getter(String key) {
    return camelCase("get_" + key);
  }

  private static String gpuprof(String command, String argument) throws IOException {
    String agent =
        Arrays.stream(System.getProperty("gpuprof.jars").split(File.pathSeparator))
            .filter(jar -> jar.endsWith("gpuprof-agent.jar"))
            .findFirst()
            .orElseThrow();
    String java = System.getProperty("java.home") + "/bin/java";
    Process process =
        new ProcessBuilder(java, "-jar", agent, command, argument)
            .redirectErrorStream(true)
            .start();
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }
}
