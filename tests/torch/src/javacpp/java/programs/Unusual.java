package programs;

import dev.gpuprof.GpuProf;
import dev.gpuprof.Region;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Device;
import org.bytedeco.pytorch.IValue;
import org.bytedeco.pytorch.IValueVector;
import org.bytedeco.pytorch.JitModule;
import org.bytedeco.pytorch.QualifiedName;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** Parts of libtorch that only JavaCPP reaches. */
final class Unusual {
  private Unusual() {}

  static void sparseAndMetaProducts() {
    try (PointerScope scope = new PointerScope()) {
      Tensor dense = torch.eye(9);
      Tensor meta = dense.to(new Device("meta"), torch.ScalarType.Float);
      torch.mm(dense, dense);
      torch.mm(dense.to_sparse(), dense);
      torch.mm(dense.to_sparse_csr(), dense);
      torch.mm(meta, meta);
    }
  }

  /** The model waits for a forked function, and so returns on one of PyTorch's threads. */
  static void forkingModel() throws IOException {
    JitModule model = torch.load(saveForkingModel().toString());
    for (int i = 0; i < Scenes.STEPS; i++) {
      try (PointerScope scope = new PointerScope();
          Region region = GpuProf.region("infer")) {
        model.forward(new IValueVector(new IValue(torch.ones(300, 300))));
      }
    }
  }

  /** Only the compiler of saved models knows fork, so it is written into the file. */
  private static Path saveForkingModel() throws IOException {
    Path file = Path.of("forking.pt");
    JitModule plain = new JitModule(new QualifiedName("Forking"));
    plain.define("def work(self, x):\n  return torch.mm(x, x)\n");
    plain.save(file.toString());
    try (FileSystem archive = FileSystems.newFileSystem(file, (ClassLoader) null)) {
      Path code = archive.getPath("forking/code/__torch__.py");
      String forward =
          "  def forward(self: __torch__.Forking, x: Tensor) -> Tensor:\n"
              + "    return torch.relu(torch.wait(fork(self.work, x)))\n";
      Files.writeString(code, Files.readString(code) + forward);
    }
    return file;
  }
}
