package server;

import static java.net.HttpURLConnection.HTTP_BAD_REQUEST;
import static java.net.HttpURLConnection.HTTP_INTERNAL_ERROR;
import static java.net.HttpURLConnection.HTTP_OK;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.gpuprof.GpuRegion;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import pipeline.Gpu;

/** Answers POST /infer on a free port of the loopback interface. */
final class Server implements AutoCloseable {
  private final Settings settings;
  private final Gpu gpu;
  private final HttpServer http;
  private final ExecutorService workers;
  // There is one for each worker, so a worker always finds one.
  private final Queue<Replica> idle = new ConcurrentLinkedQueue<>();
  private final AtomicInteger workersMade = new AtomicInteger();
  private final AtomicLong requests = new AtomicLong();

  Server(Gpu gpu, Network network, Settings settings) throws IOException {
    this.gpu = gpu;
    this.settings = settings;
    for (int i = 0; i < settings.threads; i++) {
      idle.add(new Replica(gpu, network, settings.graphs));
    }
    workers = Executors.newFixedThreadPool(settings.threads, this::newWorker);
    // Nagle's algorithm would hold each answer's body back for 40 ms.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    http = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    http.createContext("/infer", this::handle);
    http.setExecutor(workers);
    http.start();
  }

  URI address() {
    return URI.create("http://127.0.0.1:" + http.getAddress().getPort() + "/infer");
  }

  @Override
  public void close() {
    http.stop(0);
    workers.shutdown();
  }

  private Thread newWorker(Runnable work) {
    Runnable onGpu =
        () -> {
          gpu.makeCurrent();
          work.run();
        };
    return new Thread(onGpu, "worker-" + workersMade.incrementAndGet());
  }

  private void handle(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readNBytes(Vectors.MAX_BYTES + 1);
    try {
      send(exchange, HTTP_OK, Vectors.write(infer(Vectors.read(body))));
    } catch (IllegalArgumentException e) {
      send(exchange, HTTP_BAD_REQUEST, (e.getMessage() + "\n").getBytes(UTF_8));
    } catch (IllegalStateException e) {
      send(exchange, HTTP_INTERNAL_ERROR, (e.getMessage() + "\n").getBytes(UTF_8));
    } finally {
      exchange.close();
    }
  }

  @GpuRegion(value = "request", step = true)
  private int[] infer(int[] input) {
    Replica replica = idle.remove();
    try {
      if (requests.incrementAndGet() == settings.slowAt) {
        replica.recalibrate(settings.slowTime);
      }
      return replica.infer(input);
    } finally {
      idle.add(replica);
    }
  }

  private static void send(HttpExchange exchange, int status, byte[] body) throws IOException {
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }
}
