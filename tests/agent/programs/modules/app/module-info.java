module app {
  requires dev.gpuprof;
}
