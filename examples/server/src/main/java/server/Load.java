package server;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Clients that call the server without end, and compare each answer with the CPU's. */
final class Load {
  private static final int QUESTIONS = 61;
  private static final int FAILURES_SHOWN = 5;

  private final URI server;
  private final Settings settings;
  private final byte[][] questions = new byte[QUESTIONS][];
  private final byte[][] answers = new byte[QUESTIONS][];
  private final List<Thread> clients = new ArrayList<>();
  private final CountDownLatch underWay;
  private final AtomicLong begun = new AtomicLong();
  private final AtomicLong done = new AtomicLong();
  private final AtomicLong failed = new AtomicLong();
  private volatile boolean stopped;

  Load(URI server, Network network, Settings settings) {
    this.server = server;
    this.settings = settings;
    underWay = new CountDownLatch(settings.threads);
    Random random = new Random(7);
    for (int i = 0; i < QUESTIONS; i++) {
      int[] input = random.ints(Network.WIDTH, 0, 256).toArray();
      questions[i] = Vectors.write(input);
      answers[i] = Vectors.write(network.onCpu(input));
    }
  }

  /** Returns once each client has had an answer. */
  void start() throws InterruptedException {
    // With fewer kept connections than clients, most requests would open a new one.
    System.setProperty("http.maxConnections", Integer.toString(settings.threads));
    for (int i = 1; i <= settings.threads; i++) {
      clients.add(new Thread(this::callUntilStopped, "client-" + i));
    }
    clients.forEach(Thread::start);
    underWay.await();
  }

  void stop() {
    stopped = true;
  }

  void awaitEnd() throws InterruptedException {
    for (Thread client : clients) {
      client.join();
    }
  }

  long done() {
    return done.get();
  }

  long failed() {
    return failed.get();
  }

  private void callUntilStopped() {
    boolean more = callNext();
    underWay.countDown();
    while (more && !stopped) {
      LockSupport.parkNanos(settings.pause.toNanos());
      more = callNext();
    }
  }

  private boolean callNext() {
    long number = begun.incrementAndGet();
    if (number > settings.requests) {
      return false;
    }
    try {
      call((int) (number % QUESTIONS));
    } catch (IOException e) {
      if (failed.incrementAndGet() <= FAILURES_SHOWN) {
        System.err.println("Request " + number + " failed: " + e.getMessage());
      }
    }
    done.incrementAndGet();
    return true;
  }

  private void call(int question) throws IOException {
    HttpURLConnection http = (HttpURLConnection) server.toURL().openConnection(Proxy.NO_PROXY);
    http.setDoOutput(true);
    try (OutputStream body = http.getOutputStream()) {
      body.write(questions[question]);
    }
    boolean served = http.getResponseCode() == HTTP_OK;
    try (InputStream body = served ? http.getInputStream() : http.getErrorStream()) {
      byte[] answer = body.readAllBytes();
      if (!Arrays.equals(answer, answers[question])) {
        throw new IOException(served ? "a wrong answer" : new String(answer, UTF_8).trim());
      }
    }
  }
}
