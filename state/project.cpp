#include "state/project.h"

#include "core/digest.h"
#include "core/http.h"
#include "core/process.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

bool can_be_seen(const Path& path) {
  std::error_code forbidden;
  return fs::exists(path, forbidden);
}

std::string repository_of(const Path& folder) {
  Path top = folder;
  while (top != top.root_path() && !can_be_seen(top / ".git")) top = top.parent_path();
  if (!can_be_seen(top / ".git") || !can_run("git")) return "";
  const std::string origin = trim(outcome_of({"git", "-C", top, "config", "--get", "remote.origin.url"}).output);
  // A CI server puts a new token into the URL for each job.
  return origin.empty() ? "" : sha256(printable_url(origin) + "\n" + folder.lexically_relative(top).string());
}

}  // namespace

Project Project::of(const Path& file, const std::string& text_digest) {
  // A pipe belongs to the project that it is read in.
  const bool has_a_folder = fs::is_regular_file(file) && !file.string().starts_with("/dev/");
  const Path folder = fs::canonical(has_a_folder ? fs::absolute(file).parent_path() : ".");
  return {as_utf8(folder), can_be_seen(file) ? as_utf8(file.filename()) : "", text_digest, repository_of(folder)};
}

bool Project::includes(const Project& other) const {
  if (other.file.empty()) return file.empty();
  const bool is_a_checkout = !repository.empty() && repository == other.repository;
  const bool has_moved = sha256 == other.sha256 && !can_be_seen(Path(folder) / file);
  return folder == other.folder || is_a_checkout || has_moved;
}

std::string Project::described() const {
  return file.empty() ? "with no file, in " + folder : "from " + (Path(folder) / file).string();
}

}  // namespace k8slab
