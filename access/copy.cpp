#include "access/copy.h"

#include <fcntl.h>

#include <array>

#include "access/embedded.h"
#include "access/ssh_access.h"
#include "core/process.h"

namespace k8slab {
namespace {

Strings end_of_copy(const ExistingCluster& cluster, const Place& place, const std::string& verb,
                    const std::string& name) {
  Strings script{"sh", "-c", std::string(embedded::copy_sh), "copy", verb, place.path, name};
  if (place.node.empty()) return script;
  Strings command = ssh_command_for(cluster, cluster.instance(place.node));
  command.push_back((cluster.record().ssh_user == "root" ? "" : "sudo -n ") + shell_command(script));
  return command;
}

bool is_on_one_machine(const ExistingCluster& cluster, const Place& one, const Place& other) {
  return !one.node.empty() && !other.node.empty() && &cluster.instance(one.node) == &cluster.instance(other.node);
}

}  // namespace

Place Place::parse(const std::string& text) {
  const auto colon = text.find(':');
  if (colon == std::string::npos || colon == 0 || text.find('/') < colon) return {"", text};
  std::string path = text.substr(colon + 1);
  if (path == "~" || path.starts_with("~/")) path[0] = '.';
  return {lower(text.substr(0, colon)), path.empty() ? "." : path};
}

void copy_between(const ExistingCluster& cluster, const Place& source, const Place& destination) {
  const std::string name = Path(source.path.substr(0, source.path.find_last_not_of('/') + 1)).filename();
  // As with cp, "folder/." means what is in the folder.
  const bool means_contents = name == "." || name == ".." || name.empty();
  const Strings pack = end_of_copy(cluster, source, "pack", "");
  const Strings unpack = end_of_copy(cluster, destination, "unpack", means_contents ? "" : name);

  const File nothing("/dev/null", O_RDWR);
  const NamelessFile packing_errors;
  const NamelessFile unpacking_errors;
  const auto start_packing = [&](int to) {
    return Process(pack, {nothing.descriptor(), to, packing_errors.descriptor()});
  };
  const auto start_unpacking = [&](int from) {
    return Process(unpack, {from, nothing.descriptor(), unpacking_errors.descriptor()});
  };
  int packed = 0;
  int unpacked = 0;
  if (is_on_one_machine(cluster, source, destination)) {
    // One after the other, since the destination may lie within the source.
    const TemporaryFolder folder;
    packed = start_packing(File(folder.path() / "tar", O_WRONLY | O_CREAT).descriptor()).wait();
    if (packed == 0) unpacked = start_unpacking(File(folder.path() / "tar", O_RDONLY).descriptor()).wait();
  } else {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe");
    Process packing = start_packing(ends[1]);
    Process unpacking = start_unpacking(ends[0]);
    for (const int end : ends) close(end);
    packed = packing.wait();
    unpacked = unpacking.wait();
  }
  if (packed == 0 && unpacked == 0) return;
  // One end's failure makes the other complain too.
  const std::string cause = packed != 0 ? read_file(packing_errors.path()) : "";
  throw Error("could not copy " + source.path, "", tail(cause.empty() ? read_file(unpacking_errors.path()) : cause));
}

}  // namespace k8slab
