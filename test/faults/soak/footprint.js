// Preloaded into each process of the soak test, which asks for a line with SIGUSR2.
process.on('SIGUSR2', () => {
  globalThis.gc();
  const handles = {};
  for (const type of process.getActiveResourcesInfo()) handles[type] = (handles[type] ?? 0) + 1;
  console.log(
    `footprint ${JSON.stringify({ heap: process.memoryUsage().heapUsed, handles, uptime: process.uptime() })}`,
  );
});
