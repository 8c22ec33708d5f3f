// Package k8slab gives a test a Kubernetes cluster of its own, by running the k8slab command.
package k8slab

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Cluster is one cluster, which need not exist yet.
type Cluster struct {
	Name string `json:"name"`
	// Kubeconfig is the path of its kubeconfig, once Up has succeeded.
	Kubeconfig string `json:"kubeconfig"`
	// FromCache tells whether Up has resumed it from the cache.
	FromCache bool `json:"fromCache"`
	// Program is the k8slab command. If it is empty, that on PATH is used.
	Program string `json:"-"`
}

// ForTest returns a Ready cluster of the file, under a new name, and removes it when the test ends. It uses the cache
// unless flags are given. After a failure, the logs are in NAME-logs.tar.gz in the working folder.
func ForTest(t testing.TB, file string, flags ...string) *Cluster {
	t.Helper()
	cluster := &Cluster{Name: "test-" + strings.ToLower(rand.Text()[:8])}
	t.Cleanup(func() {
		if t.Failed() {
			if _, err := cluster.Run(context.Background(), "logs", cluster.Name); err != nil {
				t.Log(err)
			}
		}
		if err := cluster.Down(context.Background()); err != nil {
			t.Error(err)
		}
	})
	if len(flags) == 0 {
		flags = []string{"--cache"}
	}
	if err := cluster.Up(t.Context(), append([]string{file}, flags...)...); err != nil {
		t.Fatal(err)
	}
	return cluster
}

// Up runs `k8slab up` with these arguments, and returns when the cluster is Ready.
func (c *Cluster) Up(ctx context.Context, arguments ...string) error {
	result, err := c.Run(ctx, append([]string{"up", "--name", c.Name}, arguments...)...)
	if err != nil {
		return err
	}
	return json.Unmarshal(result, c)
}

// Down removes the cluster.
func (c *Cluster) Down(ctx context.Context) error {
	_, err := c.Run(ctx, "down", c.Name, "--yes")
	return err
}

// Run runs any command of k8slab with --json, and returns its result. Where the words name no cluster, this one is meant.
func (c *Cluster) Run(ctx context.Context, words ...string) ([]byte, error) {
	program := c.Program
	if program == "" {
		program = "k8slab"
	}
	command := exec.CommandContext(ctx, program, append([]string{"--json"}, words...)...)
	command.Env = append(os.Environ(), "K8SLAB_CLUSTER="+c.Name)
	// An interrupt lets k8slab put right what it must.
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = time.Minute
	var events bytes.Buffer
	command.Stderr = &events
	result, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("k8slab %s: %w\n%s", words[0], err, explanation(events.String()))
	}
	return result, nil
}

// explanation is the text of the error among the events, or else all of them.
func explanation(events string) string {
	for line := range strings.Lines(events) {
		var event struct{ Event, Message, Evidence, Hint string }
		if json.Unmarshal([]byte(line), &event) == nil && event.Event == "error" {
			return strings.Join([]string{event.Message, event.Evidence, event.Hint}, "\n")
		}
	}
	return events
}
