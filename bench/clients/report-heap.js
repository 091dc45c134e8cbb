// Loaded into `weir run` with --import. On SIGUSR2 it collects garbage and prints what is left of the heap.
process.on('SIGUSR2', () => {
  globalThis.gc();
  globalThis.gc();
  console.error(`heap used ${process.memoryUsage().heapUsed}`);
});
