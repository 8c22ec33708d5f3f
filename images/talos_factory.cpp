#include "images/talos_factory.h"

#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "core/digest.h"
#include "core/yaml.h"
#include "images/download.h"
#include "images/mirrors.h"

namespace k8slab {

void prepare_factory_download(const Source& source, const StringMap& mirrors, HttpRequest& request,
                              Reporter& reporter) {
  const std::string& schematic = source.schematic.value();
  if (!schematic.empty()) {
    const std::string url = mirrored_url(mirrors, catalogue().at("talos").at("schematics").text);
    const auto response = get_with_retries(
        {.url = url, .method = "POST", .headers = {"Content-Type: application/yaml"}, .body = schematic});
    // A mirror of plain files takes no schematic, and may have the image all the same.
    if (const std::string id = text_at(Json::parse(response.body, nullptr, false), "/id");
        response.ok() && id != sha256(schematic)) {
      throw Error(fmt::format("{} gives the schematic another id than k8slab expects: \"{}\"", printable_url(url), id),
                  "Put that id under talos.schematic, in place of talos.extensions and talos.kernelArgs.");
    }
  }
  request.longest_stall = std::chrono::minutes(20);
  reporter.note(
      "the Image Factory builds an image when it is first asked for, so the download may take minutes to begin");
}

}  // namespace k8slab
