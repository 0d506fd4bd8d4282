package dev.gpuprof.gradle;

import static dev.gpuprof.gradle.Sample.assertHas;
import static dev.gpuprof.gradle.Sample.assertLacks;
import static dev.gpuprof.gradle.Sample.calls;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProfileRunTest {
  private static final String MAIN = "application.mainClass = 'app.Main'\n";
  private static final String TELL_ALL =
      """
      var runtime = java.lang.management.ManagementFactory.getRuntimeMXBean();
      var flags = new java.util.ArrayList<>(runtime.getInputArguments());
      flags.removeIf(flag -> flag.startsWith("-javaagent"));
      java.util.Collections.sort(flags);
      System.out.println("saw " + flags + java.util.List.of(args));
      System.out.println("saw Java " + Runtime.version().feature());
      System.out.println("saw " + java.nio.file.Files.readString(java.nio.file.Path.of("data")));
      System.out.println("saw " + new java.util.Scanner(System.in).nextLine());
      for (String name : java.util.List.of("SET", "REMOVED", "SHELLS")) {
        System.out.println("saw " + name + "=" + System.getenv(name));
      }
      """;

  @TempDir Path temporary;

  @ParameterizedTest
  @EnumSource
  void itRunsWhatRunWould(Tools.Gradle gradle) throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.program(TELL_ALL);
    sample.buildFile(
        "application",
        MAIN
            + """
            tasks.named('profileRun').get() // Created before `run` is configured.
            java.toolchain.languageVersion = JavaLanguageVersion.of(11)
            application.applicationDefaultJvmArgs = ['-Xss2m']
            def data = layout.buildDirectory.file('work/data').get().asFile
            tasks.register('prepare') { doLast { data.parentFile.mkdirs(); data.text = 'prepared' } }
            tasks.withType(JavaExec).configureEach {
              args 'shared'
              jvmArgs '--add-opens', 'java.base/java.io=ALL-UNNAMED'
            }
            run {
              dependsOn 'prepare'
              args 'two words'
              argumentProviders.add({ ['provided'] } as CommandLineArgumentProvider)
              jvmArgs '--add-opens', 'java.base/java.nio=ALL-UNNAMED'
              jvmArgumentProviders.add({ ['-Dprovided=1'] } as CommandLineArgumentProvider)
              systemProperty 'colour', 'light, blue'
              maxHeapSize = '100m'
              enableAssertions = true
              standardInput = System.in
              workingDir = data.parentFile
              environment 'SET', 'by the build'
              environment.remove('REMOVED')
            }
            """);
    sample.environment.put("REMOVED", "1");
    sample.environment.put("SHELLS", "first");

    String profiled = sample.succeed("profileRun");
    assertHas(profiled, "[shared, two words, provided]", "Java 11", "saw prepared", "REMOVED=null");
    String plain = sample.succeed("run");
    assertEquals(seen(plain), seen(profiled));
    assertLacks(plain, "gpuprof");
    assertEquals(1, calls(profiled, "work"));
    Path report = sample.list("build/gpuprof/profileRun").get(0).resolve("report.txt");
    assertEquals(
        report, Path.of(URI.create(profiled.split("See the profile at: ")[1].split("\n")[0])));
    assertTrue(Files.exists(report.resolveSibling("trace.json.gz")));

    sample.environment.put("SHELLS", "second");
    Files.delete(sample.folder.resolve(".gradle/gpuprof/" + Sample.VERSION + "/gpuprof-agent.jar"));
    String again = sample.succeed("profileRun");
    assertHas(
        again, "Reusing configuration cache", "saw typed", "SHELLS=second", "SET=by the build");
    assertEquals(2, sample.list("build/gpuprof/profileRun").size());
  }

  @ParameterizedTest
  @EnumSource
  void theCommandLineWinsOverTheBuildFile(Tools.Gradle gradle) throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.program("plain(); System.out.println(java.util.List.of(args));");
    sample.buildFile(
        "application", MAIN + "run.args 'old'\ngpuprof { gpu = true; summary = true }");
    String output =
        sample.succeed(
            "profileRun",
            "--args=new 'a b'",
            "--include=app.Main#plain",
            "--exclude=app.Main#work",
            "--no-gpu",
            "--memory=off",
            "--options=summary=off,buffer=1MB",
            "--out=else, where");
    assertHas(output, "[new, a b]");
    assertLacks(output, "Regions");
    String report = sample.read("else, where/latest/report.txt");
    assertHas(report, "gpu=off");
    assertEquals(List.of(1, 0), List.of(calls(report, "Main.plain"), calls(report, "work")));
  }

  @Test
  void aModuleRunsOnJdk25WithoutAWarningOfNativeAccess() throws IOException {
    Sample sample = new Sample(temporary);
    sample.program(
        "System.out.println(Main.class.getModule() + \" on \" + Runtime.version().feature());");
    sample.write("src/main/java/module-info.java", "module app { requires dev.gpuprof; }");
    sample.buildFile(
        "application",
        MAIN
            + """
            application.mainModule = 'app'
            run.javaLauncher = javaToolchains.launcherFor { languageVersion = JavaLanguageVersion.of(25) }
            """);
    String output = sample.succeed("profileRun");
    assertHas(output, "module app on 25");
    assertLacks(output, "WARNING");
    assertEquals(1, calls(output, "work"));
  }

  @Test
  void aProgramThatFailsOrIsKilledGivesItsStatusAndStillATrace() throws IOException {
    Sample sample = new Sample(temporary);
    sample.program(
        """
        if (args.length > 0) {
          new ProcessBuilder("sh", "-c", "kill -9 " + ProcessHandle.current().pid()).start();
          Thread.sleep(60_000);
        }
        System.exit(3);
        """);
    sample.buildFile("application", MAIN);
    String trace = "build/gpuprof/profileRun/latest/trace.json.gz";

    assertHas(sample.fail("profileRun"), "exit value 3", "See the profile at: file:");
    assertTrue(sample.has(trace));

    String killed = sample.fail("profileRun", "--args=kill");
    assertHas(killed, "exit value 137", "See the profile at: file:");
    assertTrue(sample.has(trace));
    assertEquals(1, calls(killed, "work"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"java", "application"})
  void noMainClassIsAClearError(String plugin) throws IOException {
    Sample sample = new Sample(temporary);
    sample.program("");
    sample.buildFile(plugin, "");
    assertHas(
        sample.fail("profileRun"), "there is no main class to run", "application { mainClass");
    assertFalse(sample.has("build/gpuprof"));
  }

  @Test
  void aBadOptionFailsWithTheAgentsLineBeforeTheProgramStarts() throws IOException {
    Sample sample = new Sample(temporary);
    sample.program("");
    sample.buildFile("application", MAIN + "gpuprof.gpuWait = providers.gradleProperty('wait')");
    assertHas(
        sample.fail("profileRun", "-Pwait=5"),
        "gpu_wait can't be \"5\": use a time of at most 24h");
    assertHas(sample.fail("profileRun", "--options=inclde=a"), "the nearest is \"include\"");
    assertHas(sample.fail("profileRun", "--options=gpu=off,out=a"), "give the folder with --out");
    assertFalse(sample.has("build/gpuprof"));
  }

  @ParameterizedTest
  @EnumSource
  void anyJavaExecTaskCanOptIn(Tools.Gradle gradle) throws IOException {
    Sample sample = new Sample(temporary, gradle);
    sample.program("plain(); System.out.println(java.util.List.of(args));");
    sample.buildFile(
        "java",
        """
        def train = tasks.register('train', JavaExec) { args 'training' }
        def serve = tasks.register('serve', JavaExec) { doFirst { args 'serving' } }
        tasks.register('own', dev.gpuprof.gradle.ProfileExec)
        tasks.withType(JavaExec).configureEach {
          mainClass = 'app.Main'
          classpath = sourceSets.main.runtimeClasspath
        }
        gpuprof {
          addProfileTask(train)
          profile(serve) { include.add('app.Main#plain') }
        }
        """);
    String[] tasks = {"train", "profileTrain", "serve", "own"};
    sample.succeed(tasks);
    assertHas(sample.succeed(tasks), "Reusing configuration cache", "[training]", "[serving]");

    assertFalse(sample.has("build/gpuprof/train"));
    for (String task : List.of("profileTrain", "serve", "own")) {
      assertEquals(2, sample.list("build/gpuprof/" + task).size(), task);
      assertEquals(1, calls(sample.report(task), "work"), task);
      assertEquals(task.equals("serve") ? 1 : 0, calls(sample.report(task), "Main.plain"), task);
    }
  }

  private static List<String> seen(String output) {
    return output.lines().filter(line -> line.startsWith("saw ")).toList();
  }
}
