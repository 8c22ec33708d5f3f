// Package provider lets sigs.k8s.io/e2e-framework make its clusters with k8slab.
package provider

import (
	"context"
	"path/filepath"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"k8slab"
)

// Provider is one cluster, for envfuncs.CreateCluster and its like.
type Provider struct {
	cluster k8slab.Cluster
	flags   []string
	config  *rest.Config
}

var _ support.E2EClusterProviderWithImageLoader = (*Provider)(nil)

// New returns a provider that gives `k8slab up` these flags.
func New(flags ...string) *Provider { return &Provider{flags: flags} }

// SetDefaults does nothing, since the defaults are k8slab's.
func (p *Provider) SetDefaults() support.E2EClusterProvider { return p }

// WithName names the cluster.
func (p *Provider) WithName(name string) support.E2EClusterProvider {
	p.cluster.Name = name
	return p
}

// WithPath names the k8slab command.
func (p *Provider) WithPath(path string) support.E2EClusterProvider {
	p.cluster.Program = path
	return p
}

// WithVersion does nothing. Other providers install that release of their tool, and this one installs none.
func (p *Provider) WithVersion(string) support.E2EClusterProvider { return p }

// WithOpts applies the options.
func (p *Provider) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(p)
	}
	return p
}

// Create runs `k8slab up` with these arguments, and returns the path of the kubeconfig.
func (p *Provider) Create(ctx context.Context, arguments ...string) (string, error) {
	err := p.cluster.Up(ctx, append(arguments, p.flags...)...)
	if err == nil {
		p.config, err = clientcmd.BuildConfigFromFlags("", p.cluster.Kubeconfig)
	}
	return p.cluster.Kubeconfig, err
}

// CreateWithConfig does the same for this cluster file.
func (p *Provider) CreateWithConfig(ctx context.Context, file string) (string, error) {
	return p.Create(ctx, file)
}

// GetKubeconfig returns the path of the kubeconfig.
func (p *Provider) GetKubeconfig() string { return p.cluster.Kubeconfig }

// GenerateKubeconfig returns the same, since k8slab keeps that file up to date.
func (p *Provider) GenerateKubeconfig(...string) (string, error) { return p.cluster.Kubeconfig, nil }

// GetKubectlContext returns the name of its context.
func (p *Provider) GetKubectlContext() string { return "k8slab-" + p.cluster.Name }

// KubernetesRestConfig returns the client's configuration.
func (p *Provider) KubernetesRestConfig() *rest.Config { return p.config }

// WaitForControlPlane runs `k8slab wait`.
func (p *Provider) WaitForControlPlane(ctx context.Context, _ klient.Client) error {
	return p.run(ctx, "wait", p.cluster.Name)
}

// ExportLogs writes NAME-logs.tar.gz into the folder.
func (p *Provider) ExportLogs(ctx context.Context, folder string) error {
	return p.run(ctx, "logs", p.cluster.Name, "--output", filepath.Join(folder, p.cluster.Name+"-logs.tar.gz"))
}

// LoadImage puts the image of this name on every node.
func (p *Provider) LoadImage(ctx context.Context, image string, flags ...string) error {
	return p.run(ctx, append([]string{"load", image, "--cluster", p.cluster.Name}, flags...)...)
}

// LoadImageArchive does the same for an archive.
func (p *Provider) LoadImageArchive(ctx context.Context, archive string, flags ...string) error {
	return p.LoadImage(ctx, archive, flags...)
}

// Destroy runs `k8slab down`.
func (p *Provider) Destroy(ctx context.Context) error { return p.cluster.Down(ctx) }

func (p *Provider) run(ctx context.Context, words ...string) error {
	_, err := p.cluster.Run(ctx, words...)
	return err
}
