// secretlint's profiler cannot be turned off, and keeps every mark for the life of the process.
export const secretLintProfiler = { mark() {} };
