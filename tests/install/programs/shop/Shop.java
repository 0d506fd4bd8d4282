package shop;

import dev.gpuprof.GpuProf;
import dev.gpuprof.GpuRegion;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.CommandLineRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.stereotype.Service;

@SpringBootApplication
@EnableAsync
public class Shop {
  /** Spring hands out a generated subclass of it, because of {@code @Async}. */
  @Service
  public static class Ranker {
    @GpuRegion
    public void rank() {
      GpuProf.region("inside").close();
    }

    @Async
    @GpuRegion("refresh")
    public CompletableFuture<Void> refresh() {
      return CompletableFuture.completedFuture(null);
    }

    public void plain() {}
  }

  @Bean
  CommandLineRunner serve(Ranker ranker) {
    return args -> {
      for (int i = 0; i < 3; i++) {
        ranker.rank();
      }
      ranker.plain();
      ranker.refresh().join();
      System.out.println(ranker.getClass() == Ranker.class ? "no proxy" : "ran");
    };
  }

  public static void main(String[] args) {
    SpringApplication.run(Shop.class, args).close();
  }
}
