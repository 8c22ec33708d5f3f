// Any input may be refused with an `Error`. Every other exception, crash or broken round trip is a finding.

#include "bootstrap/talos/grpc.h"
#include "cluster/cluster_file.h"
#include "cluster/variables.h"
#include "core/archive.h"
#include "core/error.h"
#include "core/go_yaml.h"
#include "core/http.h"
#include "core/toml.h"
#include "core/yaml.h"
#include "images/bundle.h"
#include "images/checksums.h"
#include "images/registry.h"
#include "images/saved_images.h"
#include "logs/redaction.h"
#include "virt/memory_stream.h"
#include "virt/uri.h"

namespace k8slab {
namespace {

void tolerate_refusal(const std::function<void()>& parse) {
  try {
    parse();
  } catch (const Error&) {
    return;
  }
}

template <typename Value>
void expect_round_trip(const std::string& text) {
  if (const auto value = Value::parse(text); value && Value::parse(value->str()) != value) std::abort();
}

void parse_as_each_small_thing(const std::string& text) {
  expect_round_trip<Ip>(text);
  expect_round_trip<Cidr>(text);
  expect_round_trip<Mac>(text);
  expect_round_trip<Version>(text);
  parse_size(text, MiB);
  parse_duration(text);
  parse_port(text, "node");
  find_checksum(text, "Makefile");
  printable_url(text);
  tail(text);
  redacted(text, {});
  ImageReference::parse(text).str();
  tolerate_refusal([&] { substitute(text, {{"a", "b"}}); });
  LibvirtUri::parse(text).ssh_command();
}

Path archive_with(const std::string& name, const std::string& content) {
  static const NamelessFile file;
  auto tar = ArchiveWriter::tar(file.path());
  tar.add_text(name, content);
  tar.finish();
  return file.path();
}

void split_memory(const std::string& stream) {
  constexpr Bytes ram = MiB;
  Bytes next = 0;
  MemorySplitter splitter(ram, libvirts_block, [&](Bytes address, std::string_view page) {
    if (address < next || address + page.size() > ram) std::abort();
    next = address + page.size();
  });
  splitter.feed(stream.substr(0, stream.size() / 2));
  splitter.feed(stream.substr(stream.size() / 2));
  const MemoryRest rest = splitter.finish();
  try {
    if (with_block_name(with_block_name(rest.bytes, ram, own_block).bytes, ram, libvirts_block).bytes != rest.bytes)
      std::abort();
  } catch (const Error&) {
    std::abort();
  }
}

void parse(char kind, const std::string& text) {
  static const TemporaryFolder folder;
  if (kind == 'c') describe(resolve({folder.path() / "cluster.yaml", text})).dump();
  if (kind == 'y') {
    for (const auto& document : parse_yaml_documents(text, "f")) to_yaml(to_tree(document));
  }
  if (kind == 'g') {
    for (const auto& document : parse_go_yaml(text, "f")) to_go_yaml(go_tree(document, "f"));
  }
  if (kind == 't') parse_as_each_small_thing(text);
  if (kind == 'r') merged_toml("[a]\nb = [1]", {text});
  if (kind == 'm') split_memory(text);
  if (kind == 'p') grpc_messages(text);
  if (kind == 'd' || kind == 'o')
    has_all(targets_in(text), read_saved_images(archive_with(kind == 'd' ? "manifest.json" : "index.json", text)));
  if (kind == 'b') load_bundle(Cache(folder.path()), archive_with("bundle.json", text));
}

}  // namespace
}  // namespace k8slab

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size > 0) k8slab::tolerate_refusal([&] { k8slab::parse(data[0], std::string(data + 1, size - 1)); });
  return 0;
}
