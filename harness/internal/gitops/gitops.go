// Package gitops gives a namespace a repository on the cluster's Git server, which Flux keeps it in step with.
package gitops

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/record"
)

// ServerNamespace is where the Git server runs.
const ServerNamespace = "shoal-git"

// ShardLabel sends a HelmRelease to a helm-controller other than the default one.
const ShardLabel = "sharding.fluxcd.io/key"

const (
	syncLimit  = 2 * time.Minute
	sourceName = "git"
)

// Kinds lists the kinds whose history tells what Flux did with a commit.
var Kinds = []string{"HelmRelease", "HelmChart", "GitRepository", "Kustomization", "Deployment", "Service", "ConfigMap"}

// Repository is the Git repository of one namespace.
type Repository struct {
	Client    *kube.Client
	Namespace string
	Shard     string // "" for the default helm-controller

	files map[string][]byte
}

// Release is a chart in the repository, with its HelmRelease.
type Release struct {
	Name    string
	Chart   chartfile.Chart // nil takes the release out of the repository
	Values  map[string]any
	Timeout time.Duration
}

// Push commits the release and returns the commit's name.
func (r *Repository) Push(ctx context.Context, message string, release Release) (string, error) {
	if r.files == nil {
		r.files = map[string][]byte{"deploy/.keep": nil}
	}
	folder, manifest := "charts/"+release.Name+"/", "deploy/"+release.Name+".yaml"
	delete(r.files, manifest)
	if release.Chart != nil {
		maps.DeleteFunc(r.files, func(name string, _ []byte) bool { return strings.HasPrefix(name, folder) })
		for _, f := range release.Chart {
			r.files[folder+f.Name] = f.Data
		}
		var err error
		if r.files[manifest], err = r.helmRelease(release); err != nil {
			return "", err
		}
	}
	tree, err := json.Marshal(r.files)
	if err != nil {
		return "", err
	}
	commit, err := r.Client.ExecIn(ctx, ServerNamespace, "git", tree, "/opt/helper", "git-commit", r.Namespace, message)
	return strings.TrimSpace(commit), err
}

// helmRelease asks for the Revision strategy. By default Flux ignores a commit that leaves the chart's version
// alone, which would look just like a release that is stuck.
func (r *Repository) helmRelease(release Release) ([]byte, error) {
	values, err := json.Marshal(release.Values)
	if err != nil {
		return nil, err
	}
	labels := "{}"
	if r.Shard != "" {
		labels = fmt.Sprintf("{%s: %s}", ShardLabel, r.Shard)
	}
	return fmt.Appendf(nil, `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]q, namespace: %[2]q, labels: %[3]s}
spec:
  interval: 10m
  timeout: %[4]s
  chart:
    spec:
      chart: charts/%[1]s
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: %[5]s}
  values: %[6]s
`, release.Name, r.Namespace, labels, release.Timeout, sourceName, values), nil
}

func (r *Repository) sources() ([]*kube.Object, error) {
	return kube.Decode(fmt.Appendf(nil, `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]s, labels: {%[2]s: "true"}, annotations: {reconcile.fluxcd.io/requestedAt: %[5]q}}
spec:
  url: http://git.%[3]s.svc.cluster.local./%[4]s
  ref: {branch: main}
  interval: 10s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, labels: {%[2]s: "true"}}
spec:
  sourceRef: {kind: GitRepository, name: %[1]s}
  path: deploy
  prune: true
  interval: 4s
`, sourceName, record.FixtureLabel, ServerNamespace, r.Namespace, time.Now().Format(time.RFC3339Nano)))
}

// Sync tells Flux of the commit, as a webhook would, and waits until Flux has applied it and, for a release
// that is named, has built that release's chart from it.
func (r *Repository) Sync(ctx context.Context, commit, release string) error {
	sources, err := r.sources()
	if err != nil {
		return err
	}
	for _, o := range sources {
		if err := r.Client.Apply(ctx, o, r.Namespace); err != nil {
			return err
		}
	}
	return kube.Until(ctx, syncLimit, func(ctx context.Context) error {
		err := r.reached(ctx, "Kustomization", sourceName, commit, "status", "lastAppliedRevision")
		if err != nil || release == "" {
			return err
		}
		return r.reached(ctx, "HelmChart", r.Namespace+"-"+release, commit[:12], "status", "artifact", "revision")
	})
}

func (r *Repository) reached(ctx context.Context, kind, name, commit string, field ...string) error {
	t, err := r.Client.TypeNamed(kind)
	if err != nil {
		return err
	}
	o, err := r.Client.Get(ctx, kube.Ref{Type: t, Namespace: r.Namespace, Name: name})
	switch {
	case err != nil:
		return err
	case o == nil:
		return fmt.Errorf("there is no %s/%s", kind, name)
	case !strings.Contains(kube.Text(o.Object, field...), commit):
		return fmt.Errorf("%s has not reached commit %.12s: %v", kube.Name(o), commit, kube.Conditions(o))
	}
	return nil
}

// History returns every change that was ever committed.
func (r *Repository) History(ctx context.Context) (string, error) {
	return r.Client.ExecIn(ctx, ServerNamespace, "git", nil, "git", "--git-dir", "/repos/"+r.Namespace, "log", "--all", "--patch", "--text")
}
