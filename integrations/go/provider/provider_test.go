// These run on the test host, in a folder with a cluster.yaml. tests/libvirt/test_integrations.py starts them.
package provider_test

import (
	"os"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"

	"k8slab"
	"k8slab/provider"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestForTest(t *testing.T) {
	cluster := k8slab.ForTest(t, "cluster.yaml")
	status, err := cluster.Run(t.Context(), "status")
	must(t, err)
	if !strings.Contains(string(status), cluster.Name+"-cp-0") {
		t.Errorf("the status is of another cluster: %s", status)
	}
	_, err = os.Stat(cluster.Kubeconfig)
	must(t, err)
	if err := cluster.Up(t.Context(), "absent.yaml"); err == nil || !strings.Contains(err.Error(), "k8slab init") {
		t.Errorf("the error lacks k8slab's advice: %v", err)
	}
}

func TestProvider(t *testing.T) {
	config, cluster := envconf.New(), provider.New("--no-cache")
	ctx, err := envfuncs.CreateClusterWithConfig(cluster, "framework", "cluster.yaml")(t.Context(), config)
	must(t, err)
	var nodes core.NodeList
	must(t, config.Client().Resources().List(ctx, &nodes))
	if len(nodes.Items) != 1 || nodes.Items[0].Name != "framework-cp-0" {
		t.Errorf("the nodes are %v", nodes.Items)
	}
	kubeconfig, err := clientcmd.LoadFromFile(cluster.GetKubeconfig())
	must(t, err)
	if kubeconfig.CurrentContext != cluster.GetKubectlContext() {
		t.Errorf("the context is %s", kubeconfig.CurrentContext)
	}
	_, err = envfuncs.LoadImageToCluster("framework", "busybox:1.37")(ctx, config)
	must(t, err)
	_, err = envfuncs.ExportClusterLogs("framework", "logs")(ctx, config)
	must(t, err)
	_, err = envfuncs.DestroyCluster("framework")(ctx, config)
	must(t, err)
}
