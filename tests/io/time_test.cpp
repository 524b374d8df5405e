// Time stamps: how they are read, the rows of a period, and gaps in time.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/recording.hpp"
#include "io/scratch.hpp"
#include "io/time/clock.hpp"

namespace eigenwatch::io {
namespace {

constexpr double first_of_march = 1709251200;  // 2024, in seconds since 1970.

std::string written(std::time_t seconds, const std::string& format) {
  std::tm fields{};
  std::array<char, 64> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), format.c_str(), ::gmtime_r(&seconds, &fields))};
}

TEST(Clock, ReadsStampsAsLoggersWriteThem) {
  const std::pair<const char*, double> cases[] = {{"2024-03-01", 0},
                                                  {"2024-03", 0},
                                                  {"2024/3/1 6:30", 6.5},
                                                  {"2024-03-01T06:30:00Z", 6.5},
                                                  {"2024-03-01 08:30:00+02:00", 6.5},
                                                  {"2024-03-01 01:00:00.000 -0530", 6.5},
                                                  {"2024-02-29 24:00:00", 0},
                                                  {"2024-03-01 00:00:00,9", 0.00025},
                                                  {"2024-03-01 06:30 CET", 6.5},
                                                  {"20240301T063000", 6.5},
                                                  {"1 Mar 2024 6:30 PM", 18.5},
                                                  {"Friday, March 1, 2024 12:30 am", 0.5},
                                                  {"01MAR2024:06:30:00", 6.5},
                                                  {"01-Mar-24 06.30.00 UTC", 6.5}};
  for (const auto& [text, hours] : cases) {
    const Moment moment = Clock().read(text);
    EXPECT_TRUE(moment.is_clear()) << text;
    EXPECT_NEAR(moment.universal(0), first_of_march + 3600 * hours, 1e-6) << text;
  }
  for (const char* text :
       {"", "NaN", "soon", "2023-02-29", "2024-03-01 25:00", "2024-03-01 6:30 sharp"}) {
    EXPECT_EQ(Clock().read(text).kind, Moment::Kind::unreadable) << text;
  }
  EXPECT_EQ(Clock("%Y %j %H%M%S.%f %z").read("2024 061 010000.25 +0100").universal(0),
            first_of_march + 0.25);
}

RC_GTEST_PROP(Clock, UndoesStrftimeWithOrWithoutTheFormat, (bool told)) {
  using Style = std::pair<std::string, std::size_t>;
  const auto [format, order] = *rc::gen::element(
      Style{"%F %T", 0}, Style{"%y-%m-%dT%T", 0}, Style{"%d.%m.%Y %T", 1},
      Style{"%d/%m/%y %H.%M.%S", 1}, Style{"%m/%d/%Y %I:%M:%S %p", 2}, Style{"%a, %d %b %Y %T", 0});
  Clock clock(told ? format : "");
  std::time_t seconds = *rc::gen::resize(100, rc::gen::inRange<std::time_t>(0, 3'000'000'000));
  for (int row = 0; row < 20; ++row, seconds += 9001) {
    RC_ASSERT(clock.read(written(seconds, format)).local[order] == static_cast<double>(seconds));
  }
}

class Times : public ScratchTest {
 protected:
  /// Each row's value is its number.
  std::filesystem::path log(const std::vector<std::string>& times,
                            const std::string& name = "log.csv") const {
    std::string text = "time,a\n";
    for (Index row = 0; const std::string& time : times)
      text += fmt::format("{},{}\n", time, row++);
    return write(name, text);
  }
  std::vector<double> chosen(const std::vector<std::string>& times,
                             const ReadOptions& options) const {
    return values_of(read_file(log(times), options).stream);
  }
  std::string refusal(const std::vector<std::string>& times, const ReadOptions& options) const {
    return refusal_of([&] { chosen(times, options); });
  }
  static std::vector<Index> breaks_of(const Recording& recording) {
    return {recording.stream.breaks().begin(), recording.stream.breaks().end()};
  }
};

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Times, ChooseAPeriodWithoutItsEnd) {
  const std::vector<std::string> days{"2024-03-01 12:00+02:00", "2024-03-02 12:00+02:00",
                                      "2024-03-03 12:00+02:00"};
  EXPECT_THAT(chosen(days, {.from = "2024-03-02"}), ElementsAre(1, 2));
  EXPECT_THAT(chosen(days, {.from = "2024-03-01T12:00", .to = "2024-03-03T12:00"}),
              ElementsAre(0, 1));
  EXPECT_THAT(chosen(days, {.to = "2024-03-02T11:00Z"}), ElementsAre(0, 1));
  EXPECT_THAT(chosen(days, {.to = "2024-03-03", .rows = {1}}), ElementsAre(1));
  EXPECT_THAT(chosen({"0.5", "1.5", "2.5"}, {.from = "1"}), ElementsAre(1, 2));

  EXPECT_THAT(refusal(days, {.from = "2025-01-01"}), HasSubstr("its times run from \"2024-03-01"));
  EXPECT_THAT(refusal(days, {.from = "02/03/2024"}), HasSubstr("cannot be compared"));
  EXPECT_THAT(refusal({"0.5", "1.5"}, {.from = "2024-03-01"}), HasSubstr("cannot be compared"));
  EXPECT_THAT(refusal({"1", "5", "2"}, {.to = "3"}), HasSubstr("out of order"));
  EXPECT_THAT(refusal({"1", "", "2"}, {.to = "3"}), HasSubstr("row 1 (\"\") has no time"));
  EXPECT_THAT(refusal(days, {.exclude = {"time"}, .to = "3"}), HasSubstr("has no time for --from"));
}

TEST_F(Times, InAnUnclearOrderStopOnlyAJobThatDependsOnIt) {
  std::vector<std::string> days{"01/02/2024", "02/02/2024", "03/02/2024"};
  EXPECT_THAT(breaks_of(read_file(log(days))), IsEmpty());
  EXPECT_THAT(chosen(days, {.from = "02/02/2024"}), ElementsAre(1, 2));
  EXPECT_THAT(chosen(days, {.from = "2024-02-02"}), ElementsAre(1, 2));
  EXPECT_THAT(refusal(days, {.to = "2024-02-15"}),
              HasSubstr("is unclear, and the period depends on it; pass --time-format"));
  EXPECT_THAT(chosen(days, {.time_format = "%m/%d/%Y", .to = "2024-02-15"}), ElementsAre(0, 1));
  EXPECT_THAT(refusal(days, {.time_format = "%F"}), HasSubstr("does not fit row 0"));
  days.emplace_back("13/02/2024");
  EXPECT_THAT(chosen(days, {.to = "2024-02-10"}), ElementsAre(0, 1, 2));
}

TEST_F(Times, ThatRepeatGoBackOrJumpAreNoted) {
  const Recording recording = read_file(log({"23:58", "23:59", "00:00", "00:00", "00:01", "00:02",
                                             "00:30", "00:31", "00:10", "00:11"}),
                                        {.rows = {1}});
  EXPECT_THAT(breaks_of(recording), ElementsAre(5, 7));
  EXPECT_THAT(recording.notes,
              testing::IsSupersetOf({R"(the time repeats at row 3 ("00:00"))",
                                     R"(the time resumes after a gap at row 6 ("00:30"))",
                                     R"(the time goes backward at row 8 ("00:10"))"}));
}

TEST_F(Times, ThatAreMerelyUnevenHaveNoGaps) {
  EXPECT_THAT(breaks_of(read_file(log({"0", "10", "30", "40", "50", "70", "80", "100"}))),
              IsEmpty());
  EXPECT_THAT(breaks_of(read_file(log({"0", "1", "2", "3", "5", "6", "7", "8"}))), IsEmpty());
  EXPECT_THAT(breaks_of(read_file(log({"2024-01", "2024-02", "2024-03", "2024-04"}))), IsEmpty());
}

TEST_F(Times, RunOnFromPartToPart) {
  const std::vector parts{log({"1", "2", "3"}, "1.csv"), log({"4", "5"}, "2.csv"),
                          log({"20", "21"}, "3.csv")};
  const Recording recording = read_parts(folder, parts, {.from = "2"});
  EXPECT_THAT(values_of(recording.stream), ElementsAre(1, 2, 0, 1, 0, 1));
  EXPECT_THAT(breaks_of(recording), ElementsAre(4));
  EXPECT_THAT(times_every(recording.times, 1, 3, 2), ElementsAre("2", "4", "20"));
}

TEST_F(Times, ShowEveryLostRowOfALongLog) {
  const std::vector<Index> after_loss{1, 9000, 16383, 16384, 16385, 32768, 49999};
  for (const char* format : {"%F %T", "%d/%m/%Y %H:%M", "%m/%d/%y %H:%M", "%Y%m%d%H%M", "%c"}) {
    std::vector<std::string> times;
    for (Index row = 0, minute = 0; row < 50000; ++row, ++minute) {
      minute += std::ranges::count(after_loss, row);
      times.push_back(written(static_cast<std::time_t>(first_of_march) + 60 * minute, format));
    }
    EXPECT_EQ(breaks_of(read_file(log(times))), after_loss) << format;
  }
}

}  // namespace
}  // namespace eigenwatch::io
