// The steps from which every method is built. A method never learns which backend runs them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/factor_jobs.hpp"
#include "backend/jobs.hpp"
#include "eigenwatch/result.hpp"
#include "eigenwatch/stream.hpp"

namespace eigenwatch {

/// FastICA under way for some streams: one whitened copy of their rows, and their IcaStates. Both
/// stay on the device, and calls may return before their work is done. It must not outlive its
/// backend, on which no other step runs meanwhile.
class IcaBatch {
 public:
  virtual ~IcaBatch() = default;

  /// May lag a few iterations behind: a stream that has retired ignores further ones.
  virtual bool any_running() = 0;
  /// One read of the running streams' whitened rows, which fills their IcaSums.
  virtual void accumulate_contrast() = 0;
  /// Runs newton_step() for each running stream, which may retire it.
  virtual void newton_step() = 0;
  virtual std::vector<IcaOutcome> outcomes() = 0;

  /// One read of a job's rows under this rotation, finished on return. It serves a caller that
  /// shares a stream among several batches, and so takes the steps itself.
  virtual ContrastSums sums_at(Index job, std::span<const double> rotation) = 0;
};

/// What a backend has moved between the host and its device.
struct Copies {
  double seconds = 0;  ///< That the host spent on it, reading sources included.
  Index bytes_to_device = 0;
  Index bytes_to_host = 0;
};

/// One batch of streams on one device, used by one thread. Each step takes the jobs of the whole
/// batch (there may be none), answers in their order, and has finished when it returns.
/// A source's exception passes through; a faulty device throws DeviceError.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Copies copies() const { return {}; }

  /// Rows with a NaN or an infinity are left out. Products that overflow give non-finite moments.
  virtual std::vector<Moments> moments(std::span<const MomentsJob> jobs) = 0;
  virtual std::vector<Spectrum> eigen(std::span<const EigenJob> jobs) = 0;
  virtual void project(std::span<const ProjectJob> jobs) = 0;
  virtual void score(std::span<const ScoreJob> jobs) = 0;
  /// Per job, one entry per quantile; NaN where its range has no complete row.
  virtual std::vector<std::vector<PerStatistic>> quantiles(std::span<const QuantileJob> jobs) = 0;
  virtual std::vector<Marginals> marginals(std::span<const MarginalsJob> jobs) = 0;
  /// One read of the rows: a product, a small problem per row, and a product back.
  virtual std::vector<FactorSums> factor(std::span<const FactorJob> jobs) = 0;
  /// Each job's rows as they are, in host memory.
  virtual std::vector<Matrix> gather(std::span<const SampleJob> jobs) = 0;
  /// Makes each matrix a new stream of the batch, and returns those streams' numbers.
  virtual std::vector<Index> add(std::span<const Matrix> matrices) = 0;
  /// As add(gather(jobs)), but the rows need not leave the device.
  virtual std::vector<Index> sample(std::span<const SampleJob> jobs) = 0;
  /// The copy has the stream's precision, and zeros in place of each row with a gap. Where the
  /// memory budget has no room for it, each iteration whitens the rows afresh.
  virtual std::unique_ptr<IcaBatch> whiten(std::span<const IcaJob> jobs,
                                           const IcaSettings& settings) = 0;
};

/// The device, not the data, is at fault. The status is device_error or out_of_memory.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Safe to call from several threads.
class Device {
 public:
  virtual ~Device() = default;

  /// "cpu" or "cuda:N".
  virtual std::string id() const = 0;
  /// How many batches it takes to keep the device busy, each driven by its own thread.
  virtual int lanes() const = 0;
  /// The bytes of rows that one batch should hold. A single larger stream is still accepted.
  virtual Index batch_bytes() const = 0;
  /// The most bytes of rows that stay on a lane from step to step; at least batch_bytes().
  virtual Index resident_bytes() const = 0;
  /// Waits for a free lane, which the backend holds until it is destroyed. The streams must outlive
  /// the backend, which numbers them from 0.
  virtual std::unique_ptr<Backend> open(std::span<const Stream> streams) = 0;
};

}  // namespace eigenwatch
