#include "addons/edits.h"

#include "addons/images.h"
#include "addons/object_paths.h"
#include "tests/support/support.h"

namespace k8slab {
namespace {

const char* const dual_stack = R"(name: lab
kubernetes: {podSubnet: "10.200.0.0/16,fd00::/56"}
networks: [{cidr: "10.17.3.0/24,fd00:3::/64"}]
nodes: [{role: control-plane}]
addons: [{name: metallb, addresses: 10.17.3.240/30}])";

Objects edited(const Addon& addon, const std::string& manifest) {
  Objects objects = parse_manifest(manifest, "manifest");
  edit_manifest(addon, cluster_from(dual_stack), objects);
  return objects;
}

std::string workload(const std::string& container) {
  return "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {template: {spec: {containers: [{image: "
         "i, " +
         container + "}]}}}}";
}

TEST(Edits, FlannelGetsThePodSubnetsAndTheKubeletsAddress) {
  auto objects = edited(
      {"flannel"},
      R"({apiVersion: v1, kind: ConfigMap, metadata: {name: kube-flannel-cfg}, data: {net-conf.json: '{"Network": "x"}'}})"
      "\n---\n" +
          workload("name: kube-flannel, args: [--ip-masq]"));
  EXPECT_EQ(Json::parse(text_at(objects[0], "/data/net-conf.json")).dump(),
            R"({"Network":"10.200.0.0/16","EnableIPv6":true,"IPv6Network":"fd00::/56"})");
  const Json daemon = find_container(objects, "kube-flannel");
  EXPECT_EQ(daemon["args"], Json(Strings{"--ip-masq", "--iface=$(POD_IP)"}));
  EXPECT_EQ(daemon["env"].dump(), R"([{"name":"POD_IP","valueFrom":{"fieldRef":{"fieldPath":"status.podIP"}}}])");
}

TEST(Edits, CalicoGetsItsVariablesAndAssignsBothFamilies) {
  auto objects =
      edited({"calico"}, workload("name: calico-node, env: [{name: FELIX_IPV6SUPPORT, value: 'false'}]") + R"(
---
apiVersion: v1
kind: ConfigMap
metadata: {name: calico-config}
data: {cni_network_config: '{"ipam": {"type": "calico-ipam"}}'})");
  const Json variables = find_container(objects, "calico-node")["env"];
  EXPECT_EQ(variables[0].dump(), R"({"name":"FELIX_IPV6SUPPORT","value":"true"})");
  EXPECT_EQ(variables[1].dump(), R"({"name":"CALICO_IPV4POOL_CIDR","value":"10.200.0.0/16"})");
  EXPECT_EQ(Json::parse(text_at(objects[1], "/data/cni_network_config"))["ipam"].dump(),
            R"({"type":"calico-ipam","assign_ipv4":"true","assign_ipv6":"true"})");
}

TEST(Edits, MetalLbGetsAnAdvertisedPoolAndSpeaksFromALoneControlPlane) {
  auto objects = edited(cluster_from(dual_stack).addons.at(0), workload("name: speaker, args: [--port]"));
  EXPECT_EQ(find_container(objects, "speaker")["args"].dump(), R"(["--port","--ignore-exclude-lb"])");
  EXPECT_EQ(text_at(find_object(objects, "IPAddressPool", "k8slab"), "/spec/addresses/0"), "10.17.3.240-10.17.3.243");
  EXPECT_EQ(text_at(find_object(objects, "L2Advertisement", "k8slab"), "/spec/ipAddressPools/0"), "k8slab");
}

TEST(Edits, ValuesReachTheContainerAndTheConfiguration) {
  const Cluster cluster = cluster_from(R"(name: lab
kubernetes:
  cni: {name: flannel, values: {args: --v=2, env: {A: 1}, config: {Backend: {Type: host-gw, VNI: null}, Ratio: 0.5}}})");
  auto objects = edited(cluster.kubernetes.cni, workload("name: kube-flannel") + R"(
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-flannel-cfg}, data: {net-conf.json: '{"Backend": {"VNI": 1}}'}})");
  const Json config = Json::parse(text_at(objects[1], "/data/net-conf.json"));
  EXPECT_EQ(config["Backend"].dump() + config["Ratio"].dump(), R"({"Type":"host-gw"}0.5)");
  const Json daemon = find_container(objects, "kube-flannel");
  EXPECT_EQ(daemon["args"].back(), "--v=2");
  EXPECT_EQ(daemon["env"][1].dump(), R"({"name":"A","value":"1"})");
}

TEST(Edits, ManifestThatLacksWhatIsEditedIsRefused) {
  EXPECT_THAT(error_of([] { edited({"metrics-server"}, workload("name: other")); }),
              HasSubstr("no container named metrics-server"));
  EXPECT_EQ(error_of([] { parse_manifest("---\n\nkind: Pod\napiVersion: v1", "app.yaml"); }),
            "app.yaml:3: the object has no metadata.name");
}

TEST(Pruning, SparesStoredDataAndObjectsThatOnlyChangedVersion) {
  EXPECT_TRUE(holds_data("/api/v1/namespaces/a/persistentvolumeclaims/b"));
  EXPECT_FALSE(holds_data("/api/v1/namespaces/a/services/b"));
  EXPECT_TRUE(holds_data("/api/v1/namespaces/a"));
  EXPECT_FALSE(holds_data("/apis/bus.test/v1/namespaces/a/namespaces/b"));
  EXPECT_EQ(without_version("/apis/g/v1beta1/things/a"), without_version("/apis/g/v1/things/a"));
  EXPECT_NE(without_version("/apis/g/v1/things/a"), without_version("/apis/h/v1/things/a"));
}

TEST(Edits, CustomResourceGivesItsImagesAndIsLeftAsItIs) {
  const Addon own{"own", Manifests{}};
  Objects objects = parse_manifest(replace_all(workload("name: a"), "apps/v1", "shop.test/v1"), "manifest");
  const Objects before = objects;
  prefer_loaded_images(own, cluster_from("name: lab"), objects);
  EXPECT_EQ(objects, before);
  EXPECT_EQ(images_of(own, objects), Strings{"i"});
}

}  // namespace
}  // namespace k8slab
