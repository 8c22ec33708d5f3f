#include "virt/uri.h"

#include "tests/support/support.h"

namespace k8slab {
namespace {

TEST(LibvirtUri, GivesTheSshCommandThatLibvirtWouldRun) {
  EXPECT_EQ(join(LibvirtUri::parse("qemu+ssh://me@[fd00::1]:2222/system?no_verify=1").ssh_command(), " "),
            "ssh -o BatchMode=yes -l me -p 2222 -o StrictHostKeyChecking=no -- fd00::1");
  EXPECT_TRUE(LibvirtUri::parse("qemu+tls://server/system").ssh_command().empty());
  EXPECT_EQ(LibvirtUri::parse("qemu:///system").str(), "qemu:///system");
}

TEST(LibvirtUri, ExpandsTheHomeFolderAndNamesAMissingFile) {
  const TemporaryFolder home;
  setenv("HOME", home.path().c_str(), 1);
  write_file(home.path() / "hosts", "");
  EXPECT_EQ(LibvirtUri::parse("qemu+libssh://a/system?knownhosts=~/hosts").parameters.at("known_hosts"),
            home.path() / "hosts");
  EXPECT_THAT(error_of([] { LibvirtUri::parse("qemu+ssh://a/system?keyfile=~/key"); }),
              HasSubstr((home.path() / "key").string()));
}

}  // namespace
}  // namespace k8slab
