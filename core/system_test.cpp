#include <fcntl.h>

#include <latch>

#include "core/error.h"
#include "core/process.h"
#include "core/stored.h"
#include "core/tasks.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

TEST(Tasks, FirstFailureCancelsTheRestAndIsTheOneReported) {
  std::latch both_run(2);
  const Task endless = [&] {
    both_run.count_down();
    run_parallel({[] { sleep_for(1h); }});
  };
  const Task failing = [&] {
    both_run.arrive_and_wait();
    throw Error("the cause");
  };
  EXPECT_EQ(error_of([&] { run_parallel({endless, failing}); }), "the cause");
}

TEST(Tasks, TimeoutTellsWhatWasLastSeen) {
  EXPECT_EQ(error_of([] { wait_until("SSH", 0s, []() -> Pending { throw ConnectionError("refused"); }); }),
            "gave up waiting for SSH after 0.0s: refused");
}

TEST(Files, LockExcludesOthersAndLeavesNoFile) {
  const TemporaryFolder folder;
  write_file(folder.path() / "count", "0");
  for_each_parallel(std::vector<int>(8), [&](int /*unused*/) {
    const FileLock lock(folder.path() / "lock");
    write_file(folder.path() / "count", std::to_string(std::stoi(read_file(folder.path() / "count")) + 1));
  });
  EXPECT_EQ(read_file(folder.path() / "count"), "8");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "lock"));
}

TEST(Files, NewerFormatIsRefused) {
  const TemporaryFolder folder;
  write_stored(folder.path() / "file", 2, {{"a", 1}});
  EXPECT_EQ(read_stored(folder.path() / "file", 2)->dump(), R"({"a":1})");
  EXPECT_THAT(error_of([&] { read_stored(folder.path() / "file", 1); }), HasSubstr("Upgrade k8slab"));
}

TEST(Process, QuotedWordsReachAShellUnchanged) {
  const TemporaryFolder folder;
  const Strings words{"", "a b", "it's", "$(id)", "`id`", "*", "a\nb", "\\", "~", "a=b;c"};
  const File output(folder.path() / "output", O_WRONLY | O_CREAT);
  EXPECT_EQ(Process({"sh", "-c", "printf '<%s>' " + shell_command(words) + "; exit 3"}, {.output = output.descriptor()})
                .wait(),
            3);
  EXPECT_EQ(read_file(folder.path() / "output"), "<" + join(words, "><") + ">");
}

}  // namespace
}  // namespace k8slab
