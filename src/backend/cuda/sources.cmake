# The sources that both the real backend and the emulator compile.
set(EIGENWATCH_CUDA_HOST_SOURCES)
set(EIGENWATCH_CUDA_KERNEL_SOURCES)
