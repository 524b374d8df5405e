#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cstdlib>

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=1 max_success=25", /*overwrite=*/0);  // Properties repeat their cases.
  // The kernels as a processor without AVX2 or NEON runs them.
  if (std::getenv("EIGENWATCH_TEST_NO_SIMD") != nullptr)
    hwy::DisableTargets(~(HWY_EMU128 | HWY_SCALAR));
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
