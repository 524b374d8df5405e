#include "report/ranks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>

namespace eigenwatch::report {

void Ranks::add(double value, bool faulty) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);  // Makes -0 into 0.
  append({(bits & sign) != 0 ? ~bits : bits | sign, faulty ? 0 : 1, faulty ? 1 : 0});
}

void Ranks::add(const Ranks& other) {
  kept_bits_ &= other.kept_bits_;
  for (const Tie& tie : other.ties_) append(tie);
}

void Ranks::append(Tie tie) {
  ties_.push_back(tie);
  if (std::ssize(ties_) >= 2 * most_values_) settle();
}

void Ranks::settle() {
  const auto less = [](const Tie& a, const Tie& b) { return a.key < b.key; };
  const auto shifted = [](const Tie& tie, unsigned bits) { return tie.key >> bits; };
  for (Tie& tie : ties_) tie.key &= kept_bits_;
  boost::sort::spreadsort::integer_sort(ties_.begin() + settled_, ties_.end(), shifted, less);
  std::inplace_merge(ties_.begin(), ties_.begin() + settled_, ties_.end(), less);

  // Two neighbours become a tie once the highest bit in which they differ is dropped.
  std::array<Index, 65> joined_by_dropping{};
  for (std::size_t i = 1; i < ties_.size(); ++i) {
    ++joined_by_dropping[std::bit_width(ties_[i].key ^ ties_[i - 1].key)];
  }
  int dropped = 0;
  for (Index left = std::ssize(ties_); (left -= joined_by_dropping[dropped]) > most_values_;) {
    ++dropped;
  }
  kept_bits_ &= ~std::uint64_t{0} << dropped;
  join_ties();
}

void Ranks::join_ties() {
  settled_ = 0;
  for (Tie tie : ties_) {
    tie.key &= kept_bits_;
    if (settled_ == 0 || ties_[settled_ - 1].key != tie.key) {
      ties_[settled_++] = tie;
    } else {
      ties_[settled_ - 1].healthy += tie.healthy;
      ties_[settled_ - 1].faulty += tie.faulty;
    }
  }
  ties_.resize(settled_);
}

Ranks::Auc Ranks::auc() {
  settle();
  double healthy = 0, faulty = 0, won = 0, tied = 0;
  for (const Tie& tie : ties_) {
    const auto faulty_here = static_cast<double>(tie.faulty);
    won += faulty_here * healthy;
    tied += faulty_here * static_cast<double>(tie.healthy);
    healthy += static_cast<double>(tie.healthy);
    faulty += faulty_here;
  }
  const double pairs = healthy * faulty;
  if (pairs == 0) return {NAN, 0};
  return {(won + tied / 2) / pairs, ~kept_bits_ == 0 ? 0 : tied / 2 / pairs};
}

}  // namespace eigenwatch::report
