#include <rapidcheck.h>

#include <atomic>
#include <latch>

#include "core/error.h"
#include "core/file_lock.h"
#include "core/host_lock.h"
#include "core/journal.h"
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

TEST(Tasks, WorkThatPutsThingsRightOutlastsTheFailureBesideIt) {
  std::latch both_run(2);
  std::atomic<int> mended = 0;
  const Task mending = [&] {
    try {
      both_run.count_down();
      sleep_for(1h);
    } catch (const Cancelled&) {
      run_to_the_end([&] { for_each_parallel(std::vector<int>(20), [&](int /*unused*/) { ++mended; }, 4); });
      check_cancelled();
      mended = -1;
    }
  };
  const Task failing = [&] {
    both_run.arrive_and_wait();
    throw Error("the cause");
  };
  EXPECT_EQ(error_of([&] { run_parallel({mending, failing}); }), "the cause");
  EXPECT_EQ(mended, 20);
}

TEST(Files, HostLockIsHeldByOneAtATime) {
  const TemporaryFolder unique;
  const auto is_free = [&] { return HostLock(unique.path(), std::try_to_lock).is_held(); };
  for_each_parallel(std::vector<int>(8), [&](int /*unused*/) {
    const HostLock lock(unique.path());
    EXPECT_FALSE(is_free());
  });
  EXPECT_TRUE(is_free());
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

TEST(Files, NewerFormatAndMissingFieldAreRefused) {
  const TemporaryFolder folder;
  write_stored(folder.path() / "file", 2, {{"a", 1}});
  const auto error_reading = [&](int version, const char* field) {
    return error_of([&] {
      read_stored(folder.path() / "file", version, "Mend it.", [&](const Json& it) { EXPECT_EQ(it.at(field), 1); });
    });
  };
  EXPECT_EQ(error_reading(2, "a"), "no error");
  EXPECT_THAT(error_reading(1, "a"), HasSubstr("Upgrade k8slab"));
  EXPECT_THAT(error_reading(2, "b"), AllOf(HasSubstr("is damaged"), HasSubstr("Mend it.")));
}

TEST(Files, JournalKeepsTheNotesOfEveryWriter) {
  const TemporaryFolder folder;
  std::vector<Journal> journals(8, Journal(folder.path() / "journal"));
  for_each_parallel(journals, [&](Journal& it) { it.set("section", std::to_string(&it - journals.data()), true); });
  EXPECT_EQ(Journal(folder.path() / "journal").section("section").size(), 8);
}

TEST(Tasks, GuardEndsEveryWaitWithinItsWork) {
  const Task endless = [] { run_parallel({[] { sleep_for(1h); }}); };
  EXPECT_EQ(error_of([&] { run_guarded([] { throw Error("it died"); }, endless); }), "it died");
  EXPECT_EQ(error_of(check_cancelled), "no error");
}

TEST(Process, QuotedWordsReachAShellUnchanged) {
  const auto words = rc::gen::container<std::string>(rc::gen::elementOf(std::string("a '\"$()`*\n\\~=;#-")));
  EXPECT_TRUE(rc::check([&] {
    const Strings given = *rc::gen::resize(8, rc::gen::container<Strings>(3, words));
    RC_ASSERT(outcome_of({"sh", "-c", "printf '<%s>' " + shell_command(given)}).output ==
              "<" + join(given, "><") + ">");
  }));
}

TEST(Process, ExitCodeIsAsAShellGivesIt) {
  EXPECT_EQ(Process({"sh", "-c", "exit 3"}, {}).wait(), 3);
  EXPECT_EQ(Process({"sh", "-c", "kill -9 $$"}, {}).wait(), 137);
}

}  // namespace
}  // namespace k8slab
