#include "backend/cuda/cuda_backend.hpp"

#include <nvtx3/nvToolsExt.h>

#include <optional>

#include "backend/cuda/steps.hpp"

namespace eigenwatch::cuda {
namespace {

/// Surrounds a step: its device is current, a profiler shows its name, and however it ends, it
/// leaves no work behind that could touch the caller's memory or the ring.
class Step {
 public:
  Step(const Lane& lane, const char* name) : lane_(lane), current_(lane.settings().ordinal) {
    nvtxRangePushA(name);
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() {
    lane_.drain();
    nvtxRangePop();
  }

 private:
  const Lane& lane_;
  CurrentDevice current_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(LaneLease lane, std::span<const Stream> streams)
      : lane_(std::move(lane)), streams_(streams) {
    lane_->copies() = {};
  }

  Copies copies() const override { return lane_->copies(); }

  std::vector<Moments> moments(std::span<const MomentsJob> jobs) override {
    const Step step(*lane_, "eigenwatch moments");
    return moments_step(*lane_, rows(), jobs);
  }

  std::vector<Spectrum> eigen(std::span<const EigenJob> jobs) override {
    const Step step(*lane_, "eigenwatch eigen");
    return eigen_step(*lane_, jobs);
  }

  void project(std::span<const ProjectJob> jobs) override {
    const Step step(*lane_, "eigenwatch project");
    project_step(*lane_, rows(), jobs);
  }

  void score(std::span<const ScoreJob> jobs) override {
    const Step step(*lane_, "eigenwatch score");
    score_step(*lane_, rows(), jobs);
  }

  std::vector<std::vector<PerStatistic>> quantiles(std::span<const QuantileJob> jobs) override {
    const Step step(*lane_, "eigenwatch quantiles");
    return quantiles_step(*lane_, rows(), jobs);
  }

  std::vector<Marginals> marginals(std::span<const MarginalsJob> jobs) override {
    if (jobs.empty()) return {};
    const Step step(*lane_, "eigenwatch marginals");
    return marginals_step(*lane_, rows(), jobs);
  }

  std::vector<FactorSums> factor(std::span<const FactorJob> jobs) override {
    if (jobs.empty()) return {};
    const Step step(*lane_, "eigenwatch factor");
    return factor_step(*lane_, rows(), jobs);
  }

  std::vector<Matrix> gather(std::span<const SampleJob> jobs) override {
    const Step step(*lane_, "eigenwatch gather");
    return rows().gather(jobs);
  }

  std::vector<Index> add(std::span<const Matrix> matrices) override {
    const Step step(*lane_, "eigenwatch add");
    return rows().add(matrices);
  }

  std::vector<Index> sample(std::span<const SampleJob> jobs) override {
    const Step step(*lane_, "eigenwatch sample");
    return rows().sample(jobs);
  }

  std::unique_ptr<IcaBatch> whiten(std::span<const IcaJob> jobs,
                                   const IcaSettings& settings) override {
    const Step step(*lane_, "eigenwatch whiten");
    return whiten_step(*lane_, rows(), jobs, settings);
  }

 private:
  /// The first step that needs the rows uploads them.
  BatchRows& rows() { return rows_ ? *rows_ : rows_.emplace(*lane_, streams_); }

  LaneLease lane_;
  std::span<const Stream> streams_;
  std::optional<BatchRows> rows_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(LaneLease lane, std::span<const Stream> streams) {
  return std::make_unique<CudaBackend>(std::move(lane), streams);
}

}  // namespace eigenwatch::cuda
