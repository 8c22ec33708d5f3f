#include "images/fetcher.h"

#include "core/error.h"
#include "images/checksums.h"
#include "images/mirrors.h"
#include "tests/support/support.h"
#include "tests/support/test_server.h"

namespace k8slab {
namespace {

const std::string content = "0123456789";

class Fetching : public testing::Test {
 protected:
  Fetcher fetcher(const StringMap& mirrors = {}) { return {cache_, {.mirrors = mirrors}, "amd64", reporter_}; }
  std::string fetch(const TestServer& server) {
    return read_file(fetcher().file({server.url() + "/file", "", sha256(content)}).path);
  }

  DiskImage open_image(const std::string& bytes) {
    write_file(folder_.path() / sha256(bytes), bytes);
    return fetcher().disk_image({folder_.path() / sha256(bytes)});
  }

  TemporaryFolder folder_;
  Cache cache_{folder_.path()};
  SilentReporter reporter_;
  int answers_ = 0;
};

std::string cut_short(const std::string& response) {
  return response.substr(0, response.size() - 3);
}

TEST_F(Fetching, ResumesATruncatedDownload) {
  TestServer server([](const auto& request) {
    return contains(request, "Range: bytes=7-") ? http_response(206, "789") : cut_short(http_response(200, content));
  });
  EXPECT_EQ(fetch(server), content);
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(Fetching, StartsAfreshWhenRangeIsIgnored) {
  const TestServer server([&](const auto&) {
    return answers_++ == 0 ? cut_short(http_response(200, content)) : http_response(200, content);
  });
  EXPECT_EQ(fetch(server), content);
}

TEST_F(Fetching, DropsAnEarlierRunsHalfOfAnotherFile) {
  const TestServer server([](const auto& request) {
    return contains(request, "Range:") ? http_response(206, "789") : http_response(200, content);
  });
  write_file(cache_.partial_path(server.url() + "/file"), "earlier");
  EXPECT_EQ(fetch(server), content);
}

TEST_F(Fetching, StartsAfreshWhenAnEarlierRunHadItAllAndTheRefusalIsCutShort) {
  const TestServer server([](const auto& request) {
    return contains(request, "Range:") ? cut_short(http_response(416, "invalid range")) : http_response(200, content);
  });
  write_file(cache_.partial_path(server.url() + "/file"), content);
  EXPECT_EQ(fetch(server), content);
}

TEST_F(Fetching, RetriesAnOverloadedServerButNotAMissingFile) {
  TestServer server([&](const auto&) { return http_response(std::array{500, 429, 404}.at(answers_++), "no"); });
  EXPECT_THAT(error_of([&] { fetch(server); }), HasSubstr("/file: HTTP 404"));
  EXPECT_EQ(server.requests().size(), 3);
}

TEST_F(Fetching, WrongBytesLeaveNothingInTheCache) {
  const TestServer server([](const auto&) { return http_response(200, "other"); });
  EXPECT_THAT(error_of([&] { fetch(server); }), HasSubstr("has the checksum " + sha256("other")));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path()))
    EXPECT_TRUE(entry.is_directory()) << entry;
}

TEST_F(Fetching, ReadsTheChecksumsAgainWhenLatestHasMoved) {
  TestServer server([&](const auto& request) {
    return http_response(
        200, contains(request, "/m/SUMS") ? sha256(answers_++ == 0 ? "older" : content) + " *disk-amd64\n" : content);
  });
  const auto get = [&] {
    return fetcher({{"https://origin.invalid", server.url() + "/m"}})
        .file({"https://origin.invalid/disk-{arch}", "SUMS"});
  };
  EXPECT_EQ(get().sha256, sha256(content));
  EXPECT_EQ(get().sha256, sha256(content));
  EXPECT_EQ(server.requests().size(), 4) << "the second fetch makes no request";
}

TEST_F(Fetching, FactoryIsToldOfASchematicOnceAndItsRefusalIsShown) {
  // The real factory's id for this extension.
  const std::string id = "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515";
  TestServer factory([&](const auto& request) {
    if (contains(request, "POST /schematics")) return http_response(201, Json{{"id", id}}.dump());
    return contains(request, "/v1.12.") ? http_response(200, content)
                                        : http_response(400, "no such extension", {"Content-Type: text/plain"});
  });
  const auto get = [&](const std::string& talos) {
    return fetcher({{"https://factory.talos.dev", factory.url()}})
        .file(cluster_from("name: lab\ndistro: talos\ntalos: " + talos).image);
  };
  for (int time = 0; time < 2; ++time)
    EXPECT_EQ(get("{extensions: qemu-guest-agent, version: '1.12'}").sha256, sha256(content));
  ASSERT_EQ(factory.requests().size(), 2);
  EXPECT_THAT(factory.requests().back(), HasSubstr("GET /image/" + id));
  EXPECT_THAT(error_of([&] { get("{kernelArgs: noapic}"); }), HasSubstr("another id"));
  try {
    get("{extensions: qemu-guest-agent, version: '1.11'}");
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.evidence, "no such extension");
  }
}

TEST_F(Fetching, UrlsThatDifferOnlyInTheirQueryAreTwoFiles) {
  const TestServer server(
      [](const auto& request) { return http_response(200, contains(request, "?ref=a") ? "a" : "b"); });
  Fetcher client = fetcher();
  for (const std::string ref : {"a", "b"})
    EXPECT_EQ(read_file(client.file({server.url() + "/file?ref=" + ref}).path), ref);
}

TEST_F(Fetching, RegistryTokenIsUsedAndNotPassedOnByARedirect) {
  const std::string digest = "sha256:" + sha256(content);
  const std::string manifest = Json{{"config", {{"digest", digest}}}, {"layers", Json::array()}}.dump();
  TestServer elsewhere([](const auto& request) {
    return http_response(200, contains(request, "/token?service=hub&scope=repository%3Alibrary%2Fbusybox%3Apull")
                                  ? R"({"token": "T"})"
                                  : content);
  });
  const TestServer registry([&](const auto& request) {
    if (!contains(request, "Bearer T"))
      return http_response(401, "",
                           {"WWW-Authenticate: Bearer realm=\"" + elsewhere.url() + "/token\",service=\"hub\""});
    if (contains(request, "/blobs/")) return http_response(307, "", {"Location: " + elsewhere.url() + "/blob"});
    return http_response(
        200, manifest, {"Docker-Content-Digest: sha256:" + sha256(contains(request, "/latest") ? manifest : "other")});
  });
  Fetcher client = fetcher({{"docker.io", registry.url()}});
  EXPECT_EQ(read_file(client.container_image("busybox").config.path), content);
  EXPECT_THAT(elsewhere.requests().back(), AllOf(HasSubstr("GET /blob"), Not(HasSubstr("Bearer"))));
  EXPECT_THAT(error_of([&] { client.container_image("busybox:tampered"); }), HasSubstr("does not match its digest"));
  EXPECT_THAT(error_of([&] { client.container_image("busybox@sha256:../../x"); }), HasSubstr("not a SHA-256 digest"));
}

TEST_F(Fetching, DiskImageIsJudgedByItsHeader) {
  std::string qcow2 = std::string("QFI\xfb\0\0\0\3", 8) + std::string(1000, '\0');
  qcow2[23] = 16;
  qcow2[28] = '\xe0';
  EXPECT_EQ(open_image(qcow2).virtual_size, 3584 * MiB);
  EXPECT_EQ(open_image(std::string(MiB, '\0').replace(510, 2, "\x55\xaa")).format, "raw");
  EXPECT_THAT(error_of([&] { open_image(std::string(qcow2).replace(15, 1, "x")); }), HasSubstr("backing file"));
  EXPECT_THAT(error_of([&] { open_image(std::string(qcow2).replace(79, 1, "\4")); }), HasSubstr("data file"));
  EXPECT_THAT(error_of([&] { open_image("<!DOCTYPE html>" + std::string(1000, ' ')); }), HasSubstr("not a disk image"));
}

TEST(Checksums, AreFoundInEveryPublishersFormat) {
  const std::string hex(64, 'a');
  const std::string other = std::string(64, 'b') + " *disk.img.v3\n";
  for (const auto& list :
       {hex + "\n", other + hex + " *disk.img", hex + "  _out/disk.img\r\n", "SHA256 (disk.img) = " + hex,
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + hex + "  disk.img\n"}) {
    EXPECT_EQ(find_checksum(list, "disk.img").value().hex, hex) << list;
  }
  EXPECT_EQ(find_checksum(hex + hex + "  disk.img", "disk.img")->algorithm, Algorithm::sha512);
  EXPECT_FALSE(find_checksum(other, "disk.img"));
}

TEST(Mirrors, LongestWholePrefixWins) {
  const StringMap mirrors{{"https://a", "http://1"}, {"https://a/b", "http://2"}};
  EXPECT_EQ(mirrored_url(mirrors, "https://a/b/c"), "http://2/c");
  EXPECT_EQ(mirrored_url(mirrors, "https://a/bc"), "http://1/bc");
  EXPECT_EQ(mirrored_url(mirrors, "https://a.b/c"), "https://a.b/c");
}

TEST(ImageReference, IsCompletedAsContainerdDoes) {
  const StringMap cases{{"busybox", "docker.io/library/busybox:latest"},
                        {"a/b:1", "docker.io/a/b:1"},
                        {"index.docker.io/a:1", "docker.io/library/a:1"},
                        {"host:5000/a", "host:5000/a:latest"},
                        {"q.io/a:1@sha256:f", "q.io/a@sha256:f"}};
  for (const auto& [given, whole] : cases) EXPECT_EQ(ImageReference::parse(given).str(), whole);
}

}  // namespace
}  // namespace k8slab
