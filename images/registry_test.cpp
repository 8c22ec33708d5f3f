#include "images/registry.h"

#include <algorithm>

#include "core/digest.h"
#include "core/json.h"
#include "images/chart_index.h"
#include "images/logins.h"
#include "tests/support/support.h"
#include "tests/support/test_server.h"

namespace k8slab {
namespace {

/// A registry that gives tokens, beside a home that holds nothing of the user's who runs the test.
class Logins : public testing::Test {
 protected:
  Logins() {
    for (const char* name : {"HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DOCKER_CONFIG"})
      setenv(name, home_.path().c_str(), 1);
    for (const char* name : {"REGISTRY_AUTH_FILE", "HELM_REGISTRY_CONFIG"}) unsetenv(name);
  }

  void log_in(const Json& entry) {
    write_file(home_.path() / "config.json", Json{{"auths", {{registry_.url(), entry}}}}.dump());
  }
  std::string pull(const std::string& name) {
    SilentReporter reporter;
    return error_of([&] {
      pull_image(cache_, {{"docker.io", registry_.url()}}, ImageReference::parse(name), "", "amd64", reporter);
    });
  }
  long count(const std::string& part) {
    return std::ranges::count_if(registry_.requests(), [&](const auto& request) { return contains(request, part); });
  }

  std::string serve(const std::string& request) {
    const std::string latest = "T" + std::to_string(tokens_);
    if (contains(request, " /token")) {
      const bool is_known = contains(request, "Basic " + base64("me:right")) || request.starts_with("POST");
      if (!is_known && contains(request, "Authorization")) return http_response(401);
      return http_response(200,
                           Json{{"access_token", "T" + std::to_string(++tokens_) + (is_known ? "-me" : "")}}.dump());
    }
    if (contains(request, "/limited/")) return http_response(429);
    if (!contains(request, "Bearer " + latest + (contains(request, "/private/") ? "-me" : "")))
      return http_response(401, "", {"WWW-Authenticate: Bearer realm=\"" + registry_.url() + "/token\""});
    if (contains(request, "/expired/") && contains(request, "-me")) return http_response(403);
    if (contains(request, "/blobs/")) return http_response(200, "{}");
    if (do_tokens_expire_) ++tokens_;
    return http_response(200,
                         Json{{"config", {{"digest", "sha256:" + sha256("{}")}}}, {"layers", Json::array()}}.dump());
  }

  TemporaryFolder home_;
  Cache cache_{home_.path() / "cache"};
  int tokens_ = 0;
  bool do_tokens_expire_ = false;
  TestServer registry_{[this](const std::string& request) { return serve(request); }};
};

TEST_F(Logins, PasswordOrIdentityTokenIsTradedForAToken) {
  EXPECT_THAT(pull("private/a:1.0"),
              AllOf(HasSubstr("is private, or does not exist"), HasSubstr("docker login 127.0.0.1:")));
  log_in({{"auth", base64("me:right")}});
  EXPECT_EQ(pull("private/a:1.0"), "no error");
  log_in({{"identitytoken", "refresh"}});
  EXPECT_EQ(pull("private/b:1.0"), "no error");
  EXPECT_EQ(count("POST /token"), 1);
}

TEST_F(Logins, StaleLoginIsNamedAndLeavesPublicImagesWithinReach) {
  log_in({{"username", "me"}, {"password", "wrong"}});
  EXPECT_EQ(pull("public/a:1.0"), "no error");
  EXPECT_THAT(pull("private/a:1.0"), HasSubstr("refused the login from " + (home_.path() / "config.json").string()));
}

// As public.ecr.aws does.
TEST_F(Logins, LoginThatIsRefusedOnlyWithItsTokenLeavesPublicImagesWithinReach) {
  log_in({{"auth", base64("me:right")}});
  EXPECT_EQ(pull("expired/a:1.0"), "no error");
  EXPECT_THAT(pull("expired/private/a:1.0"), HasSubstr("may not read it"));
}

TEST_F(Logins, HelperThatIsNotInstalledMattersOnlyForPrivateImages) {
  write_file(home_.path() / "config.json", R"({"credsStore": "absent"})");
  EXPECT_EQ(pull("public/a:1.0"), "no error");
  EXPECT_THAT(pull("private/a:1.0"), HasSubstr("cannot run docker-credential-absent"));
}

TEST_F(Logins, StoreBeatsAnOldEntryUnlessTheRegistryIsExempt) {
  const Path helper = home_.path() / "docker-credential-mine";
  write_file(helper, "#!/bin/sh\necho '{\"Username\": \"me\", \"Secret\": \"new\"}'");
  std::filesystem::permissions(helper, std::filesystem::perms::owner_all);
  const std::string path = environment("PATH").value_or("");
  setenv("PATH", (home_.path().string() + ":" + path).c_str(), 1);
  write_file(home_.path() / "config.json", R"({"credsStore": "mine", "credHelpers": {"b.test": ""},
                                               "auths": {"a.test": {"auth": "old"}, "b.test": {"auth": "old"}}})");
  EXPECT_EQ(find_login("a.test/app").value().basic, base64("me:new"));
  EXPECT_EQ(find_login("b.test/app").value().basic, "old");
  setenv("PATH", path.c_str(), 1);
  EXPECT_EQ(find_login("a.test/app").value().basic, "old");
}

TEST_F(Logins, RenewingATokenFetchesNoManifest) {
  do_tokens_expire_ = true;
  EXPECT_EQ(pull("public/a:1.0"), "no error");
  EXPECT_EQ(count(" /token"), 2);
  EXPECT_EQ(count("/manifests/"), 2) << "one is refused, and one is answered";
}

TEST_F(Logins, RateLimitSuggestsLoggingIn) {
  EXPECT_THAT(pull("limited/a:1.0"), AllOf(HasSubstr("limits how many"), HasSubstr("docker login")));
}

TEST_F(Logins, LongestNameWinsAndNoOtherHostGetsOne) {
  write_file(home_.path() / "containers/auth.json",
             "\xEF\xBB\xBF"
             R"({"auths": {"quay.io/team": {"auth": "team"}, "Quay.io": {"auth": "any"}}})");
  write_file(home_.path() / "config.json", R"({"auths": {"https://index.docker.io/v1/": {"auth": "hub"}}})");
  const StringMap cases{{"quay.io/team/app", "team"},
                        {"quay.io/teammate/app", "any"},
                        {"docker.io/library/a", "hub"},
                        {"quay.io.invalid/team/app", ""},
                        {"quay.io:5000/team/app", ""}};
  for (const auto& [repository, expected] : cases)
    EXPECT_EQ(find_login(repository).value_or(Login()).basic, expected) << repository;
  write_file(home_.path() / "config.json", R"({"auths": {"a": {"auth": "secret)");
  EXPECT_THAT(error_of([] { find_login("a/b"); }),
              AllOf(HasSubstr("config.json is not JSON"), Not(HasSubstr("secret"))));
}

TEST(ChartIndex, GivesTheArchiveOrSaysWhatThereIs) {
  const auto find = [](const std::string& name, const std::string& version, const std::string& index = R"(
entries:
  shop:
    - {version: v2.0.0, urls: [../files/shop.tgz], digest: not-one}
    - {version: 0.9.0, urls: ['https://charts.invalid/stable/shop.tgz']}
    - {version: 1.0.0, urls: ['https://elsewhere.invalid/shop.tgz']})") {
    return find_in_index({{name}, "https://me:secret@charts.invalid/stable", version}, index);
  };
  EXPECT_EQ(find("shop", "2.0.0").location, "https://me:secret@charts.invalid/files/shop.tgz");
  EXPECT_EQ(find("shop", "2.0.0").sha256, "");
  EXPECT_EQ(find("shop", "0.9.0").location, "https://me:secret@charts.invalid/stable/shop.tgz");
  EXPECT_EQ(find("shop", "v1.0.0").location, "https://elsewhere.invalid/shop.tgz");
  EXPECT_THAT(error_of([&] { find("shop", "3.0.0"); }),
              AllOf(HasSubstr("newest are v2.0.0, 0.9.0, 1.0.0"), Not(HasSubstr("secret"))));
  EXPECT_THAT(error_of([&] { find("shp", "1.0.0"); }), HasSubstr("Did you mean \"shop\"?"));
  EXPECT_THAT(error_of([&] { find("shop", "1.0.0", "<html>"); }), HasSubstr("is not a chart repository"));
}

}  // namespace
}  // namespace k8slab
