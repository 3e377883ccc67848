// Package gitops gives a namespace a repository on the cluster's Git server, which Flux keeps it in step with.
package gitops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// ServerNamespace is where the Git server runs.
const ServerNamespace = "shoal-git"

// ShardLabel sends a HelmRelease to a helm-controller other than the default one.
const ShardLabel = "sharding.fluxcd.io/key"

const syncLimit = 2 * time.Minute

// Repository is the Git repository of one namespace.
type Repository struct {
	Client    *apiserver.Client
	Namespace string
	Shard     string // "" for the default helm-controller

	files map[string][]byte
}

// Release is a chart in the repository, with its HelmRelease.
type Release struct {
	Name           string
	Chart          chartfile.Chart // nil takes the release out of the repository
	Values         map[string]any
	Timeout        time.Duration
	UpgradeTimeout time.Duration // 0 for the same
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
		r.files[folder+"values.yaml"] = []byte("{}") // Flux merges values only into a chart that has some
		for _, f := range release.Chart {
			r.files[folder+f.Name] = f.Data
		}
		values, err := kube.Encode(release.Values)
		if err != nil {
			return "", err
		}
		r.files["values/"+release.Name+".yaml"], r.files[manifest] = values, r.helmRelease(release)
	}
	tree, err := json.Marshal(r.files)
	if err != nil {
		return "", err
	}
	commit, err := r.Client.ExecIn(ctx, ServerNamespace, "git", tree, "/opt/helper", "git-commit", r.Namespace, message)
	return strings.TrimSpace(commit), err
}

// helmRelease asks for the Revision strategy. By default Flux ignores a commit that leaves the chart's version
// alone, which would look just like a release that is stuck. The values are built into the chart, since values in
// the HelmRelease travel apart from it, and one commit would then make two upgrades.
func (r *Repository) helmRelease(release Release) []byte {
	chart := "charts/" + release.Name
	object := helmv2.HelmRelease{
		TypeMeta:   metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{Name: release.Name, Namespace: r.Namespace},
		Spec: helmv2.HelmReleaseSpec{
			Interval: metav1.Duration{Duration: 10 * time.Minute},
			Timeout:  &metav1.Duration{Duration: release.Timeout},
			Upgrade:  &helmv2.Upgrade{Timeout: &metav1.Duration{Duration: cmp.Or(release.UpgradeTimeout, release.Timeout)}},
			Chart: &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
				Chart:             chart,
				ValuesFiles:       []string{chart + "/values.yaml", "values/" + release.Name + ".yaml"},
				ReconcileStrategy: "Revision",
				SourceRef:         helmv2.CrossNamespaceObjectReference{Kind: "GitRepository", Name: "git"},
			}},
		},
	}
	if r.Shard != "" {
		object.Labels = map[string]string{ShardLabel: r.Shard}
	}
	manifest, _ := json.Marshal(object) // it holds only text and times
	return manifest
}

// Sync tells Flux of the commit, as a webhook would, and waits until Flux has applied it and, unless the commit
// removes the release, has built the release's chart from it.
func (r *Repository) Sync(ctx context.Context, commit string, release Release) error {
	objects, err := kube.Decode(fmt.Appendf(nil, `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: git, labels: {%[1]s: "true"}, annotations: {%[2]s: %[3]q}}
spec:
  url: http://git.%[4]s.svc.cluster.local./%[5]s
  ref: {branch: main}
  interval: 10m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: git, labels: {%[1]s: "true"}}
spec:
  sourceRef: {kind: GitRepository, name: git}
  path: deploy
  prune: true
  interval: 10m
  retryInterval: 2s
`, kube.FixtureLabel, reconcileNow, commit, ServerNamespace, r.Namespace))
	for _, o := range objects {
		err = errors.Join(err, r.Client.Apply(ctx, o, r.Namespace))
	}
	if err == nil {
		err = r.await(ctx, "Kustomization", "git", commit, "status", "lastAppliedRevision")
	}
	if err != nil || release.Chart == nil {
		return err
	}
	return r.await(ctx, "HelmChart", r.Namespace+"-"+release.Name, commit[:12], "status", "artifact", "revision")
}

const reconcileNow = "reconcile.fluxcd.io/requestedAt"

// Reconcile makes Flux compare the cluster with Git now and not at its next interval, as `flux reconcile` does.
func (r *Repository) Reconcile(ctx context.Context) error {
	return r.merge(ctx, "Kustomization", "git",
		fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, reconcileNow, time.Now().Format(time.RFC3339Nano)))
}

// Suspend stops Flux from starting anything on the release, or lets it again. What it has started goes on.
func (r *Repository) Suspend(ctx context.Context, release string, suspend bool) error {
	return r.merge(ctx, "HelmRelease", release, fmt.Sprintf(`{"spec":{"suspend":%t}}`, suspend))
}

// Retimes reports whether the release is in Git with another timeout.
func (r *Repository) Retimes(release Release) bool {
	old, exists := r.files["deploy/"+release.Name+".yaml"]
	return exists && release.Chart != nil && !bytes.Equal(old, r.helmRelease(release))
}

func (r *Repository) merge(ctx context.Context, kind, name, patch string) error {
	ref, err := r.Client.RefTo(kind, r.Namespace, name)
	if err != nil {
		return err
	}
	return apiserver.IgnoreMissing(r.Client.Merge(ctx, ref, patch))
}

// await waits until the field of an object names the commit.
func (r *Repository) await(ctx context.Context, kind, name, commit string, field ...string) error {
	ref, err := r.Client.RefTo(kind, r.Namespace, name)
	if err != nil {
		return err
	}
	return r.Client.Patience.Until(ctx, syncLimit, func(ctx context.Context) error {
		o, err := r.Client.Get(ctx, ref)
		if o == nil {
			return cmp.Or(err, fmt.Errorf("there is no %s", ref))
		}
		if !strings.Contains(kube.Text(o.Object, field...), commit) {
			return fmt.Errorf("%s has not reached commit %.12s: %v", ref, commit, kube.Conditions(o))
		}
		return nil
	})
}

// History returns every change that was ever committed.
func (r *Repository) History(ctx context.Context) (string, error) {
	return r.Client.ExecIn(ctx, ServerNamespace, "git", nil, "git", "--git-dir", "/repos/"+r.Namespace, "log", "--all",
		"--patch", "--text")
}
