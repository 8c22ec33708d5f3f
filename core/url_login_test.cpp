#include "core/url_login.h"

#include "core/http.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(UrlLogin, IsTakenOutWhateverItHolds) {
  for (const std::string login : {"me:pw", "me:a/b", "me:a?b#c", "me:123/abc", "me:p@ss/word", "me:/", "me:a b\"c",
                                  "me@corp.example:a/b", "tok/en:x", "token", "me:a://b", "me:a/b@1/c"}) {
    for (const std::string rest : {"charts.example/stable", "10.0.0.1:8080/pkg@1.0/a.yaml", "[::1]:80", "localhost"}) {
      EXPECT_EQ(printable_url("https://" + login + "@" + rest), "https://" + rest) << login;
      EXPECT_EQ(without_logins("got \"https://" + login + "@" + rest + "\"; ask me@corp.example"),
                "got \"https://" + rest + "\"; ask me@corp.example");
    }
  }
  EXPECT_EQ(printable_url("http://me:a/b@nexus/charts?token=1"), "http://nexus/charts");
  EXPECT_EQ(without_logins("no file /work/https:/me:a/b@host/x"), "no file /work/https:/host/x");
}

TEST(UrlLogin, StaysOutOfMessagesWhereNothingTellsItFromTheHost) {
  for (const std::string login : {"me:p@ss/word", "me:a@b/c@d/e", "me:p@ss/@word"}) {
    const std::string url = "http://" + login + "@nexus/charts";
    EXPECT_EQ(without_logins(url + ": HTTP 404"), "http://nexus/charts: HTTP 404");
    EXPECT_EQ(without_logins(printable_url(url) + ": HTTP 404"), "http://nexus/charts: HTTP 404");
    EXPECT_TRUE(has_unescaped_login(url)) << url;
  }
  // The cache knows a download by this.
  EXPECT_EQ(printable_url("http://me:pw@nexus/app@main/a.yaml"), "http://nexus/app@main/a.yaml");
}

TEST(UrlLogin, OtherAtSignsStay) {
  for (const std::string url : {"https://cdn.example/gh/app@main/a.yaml", "http://nexus:8081/app@v1.2/a.yaml",
                                "oci://localhost:5001/a@sha256:00", "https://cdn.example:8443/a?user=me@corp.example",
                                "http://[::1]/a@b.yaml", "file:///srv/a@b.example"}) {
    EXPECT_EQ(without_logins(url + ": HTTP 404"), url + ": HTTP 404");
    EXPECT_FALSE(has_unescaped_login(url)) << url;
  }
  EXPECT_EQ(without_logins("qemu+ssh://me@host/system"), "qemu+ssh://me@host/system");
}

}  // namespace
}  // namespace k8slab
