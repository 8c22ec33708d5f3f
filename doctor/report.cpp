#include "doctor/report.h"

#include <sys/utsname.h>

#include <thread>

#include "core/archive.h"
#include "logs/redaction.h"

namespace k8slab {
namespace {

Json describe_this_machine() {
  utsname system{};
  uname(&system);
  Json machine{{"kernel", system.release}, {"arch", system.machine}, {"cpus", std::thread::hardware_concurrency()}};
  const Path release = "/etc/os-release";
  for (const auto& line : split(std::filesystem::exists(release) ? read_file(release) : "", '\n')) {
    if (line.starts_with("PRETTY_NAME=")) machine["system"] = replace_all(line.substr(line.find('=') + 1), "\"", "");
  }
  return machine;
}

}  // namespace

void write_report(const Path& output, Json result, const Path& logs) {
  result["machine"] = describe_this_machine();
  for (auto& check : result["checks"]) check["detail"] = redacted(as_utf8(check["detail"]), {});
  replace_file(output, [&](const Path& draft) {
    auto archive = ArchiveWriter::tar_gz(draft);
    archive.add_text("k8slab-report/report.json", result.dump(2) + "\n");
    if (std::filesystem::exists(logs)) archive.add_file("k8slab-report/logs.tar.gz", logs);
    archive.finish();
  });
}

}  // namespace k8slab
