package gitops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// ShardLabel sends a HelmRelease to a helm-controller other than the default one.
const ShardLabel = "sharding.fluxcd.io/key"

const reconcileNow = "reconcile.fluxcd.io/requestedAt"

// Flux keeps the namespace in step with the folder deploy of its repository.
type Flux struct {
	*Repository
	Shard string // "" for the default helm-controller
	// Unvalidated leaves validation to the API server. helm-controller would spend half its time on learning that it can.
	Unvalidated bool

	routed bool
}

func manifestPath(release string) string { return "deploy/" + release + ".yaml" }

// Route has helm-controller send its requests to the endpoint, from the next Sync on.
func (f *Flux) Route(ctx context.Context, endpoint proxy.Endpoint) error {
	kubeconfig, err := clientcmd.Write(endpoint.Kubeconfig(f.Namespace))
	if err != nil {
		return err
	}
	f.routed = true
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s: "true"}}, stringData: {value: %q}}`
	return f.apply(ctx, secret, timeline.ProxySecret, kube.FixtureLabel, kubeconfig)
}

// Unroute has it go to the API server itself again.
func (f *Flux) Unroute(ctx context.Context) error {
	f.routed = false
	return f.merge(ctx, "Kustomization", "git", `{"spec":{"patches":null}}`)
}

// Push commits the release with its HelmRelease, and returns the commit's name.
func (f *Flux) Push(ctx context.Context, message string, release Release) (string, error) {
	f.Put(manifestPath(release.Name), f.helmRelease(release))
	if err := f.putChart(release); err != nil {
		return "", err
	}
	return f.Commit(ctx, message)
}

// helmRelease asks for the Revision strategy. By default Flux ignores a commit that leaves the chart's version
// alone, which would look just like a release that is stuck. The values are built into the chart, since values in
// the HelmRelease travel apart from it, and one commit would then make two upgrades.
func (f *Flux) helmRelease(release Release) []byte {
	if release.Chart == nil {
		return nil
	}
	object := helmv2.HelmRelease{
		TypeMeta:   metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{Name: release.Name, Namespace: f.Namespace},
		Spec: helmv2.HelmReleaseSpec{
			Interval: metav1.Duration{Duration: 10 * time.Minute},
			Timeout:  &metav1.Duration{Duration: release.Timeout},
			Upgrade:  &helmv2.Upgrade{Timeout: &metav1.Duration{Duration: cmp.Or(release.UpgradeTimeout, release.Timeout)}},
			Chart: &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
				Chart:             release.chartPath(),
				ValuesFiles:       []string{release.chartPath() + "/values.yaml", release.valuesPath()},
				ReconcileStrategy: "Revision",
				SourceRef:         helmv2.CrossNamespaceObjectReference{Kind: "GitRepository", Name: "git"},
			}},
		},
	}
	if f.Unvalidated {
		object.Spec.Install = &helmv2.Install{DisableOpenAPIValidation: true}
		object.Spec.Upgrade.DisableOpenAPIValidation = true
	}
	for _, name := range release.DependsOn {
		object.Spec.DependsOn = append(object.Spec.DependsOn, helmv2.DependencyReference{Name: name})
	}
	if f.Shard != "" {
		object.Labels = map[string]string{ShardLabel: f.Shard}
	}
	manifest, _ := json.Marshal(object) // it holds only text and times
	return manifest
}

// Follow tells Flux of the commit, as a webhook would, and waits until Flux has applied it.
func (f *Flux) Follow(ctx context.Context, commit string) error {
	// The route is a patch and no part of the commit, so that Git holds what a user's would.
	patches := "[]"
	if f.routed {
		patches = fmt.Sprintf("[{target: {kind: HelmRelease}, patch: '%s'}]",
			`[{"op": "add", "path": "/spec/kubeConfig", "value": {"secretRef": {"name": "`+timeline.ProxySecret+`"}}}]`)
	}
	err := f.apply(ctx, `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: git, labels: {%[1]s: "true"}, annotations: {%[2]s: %[3]q}}
spec:
  url: %[4]s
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
  patches: %[5]s
`, kube.FixtureLabel, reconcileNow, commit, f.URL(), patches)
	if err != nil {
		return err
	}
	_, err = f.await(ctx, syncLimit, "Kustomization", "git", names(commit, "status", "lastAppliedRevision"))
	return err
}

// Sync is Follow. Unless the commit removes the release, it also waits until Flux has built the release's chart
// from it.
func (f *Flux) Sync(ctx context.Context, commit string, release Release) error {
	if err := f.Follow(ctx, commit); err != nil || release.Chart == nil {
		return err
	}
	built := names(commit[:12], "status", "artifact", "revision")
	_, err := f.await(ctx, syncLimit, "HelmChart", f.helmChart(release.Name), built)
	return err
}

// names has no reason against an object whose field names the commit.
func names(commit string, field ...string) func(*kube.Object) error {
	return func(o *kube.Object) error {
		if !strings.Contains(kube.Text(o.Object, field...), commit) {
			return fmt.Errorf("%s has not reached commit %.12s: %v", kube.Name(o), commit, kube.Conditions(o))
		}
		return nil
	}
}

// Outcome waits until helm-controller has tried the release at that commit, or ctx has ended.
func (f *Flux) Outcome(ctx context.Context, commit, release string) error {
	var ready kube.Condition
	_, err := f.await(ctx, longest, "HelmRelease", release, func(o *kube.Object) error {
		conditions := kube.Conditions(o)
		i := slices.IndexFunc(conditions, func(c kube.Condition) bool { return c.Type == "Ready" })
		if err := names(commit[:12], "status", "lastAttemptedRevision")(o); err != nil || i < 0 {
			return cmp.Or(err, errors.New("it has no condition Ready"))
		}
		ready = conditions[i]
		failed := ready.Reason == helmv2.InstallFailedReason || ready.Reason == helmv2.UpgradeFailedReason
		if ready.Status != "True" && !failed || !strings.Contains(ready.Message, commit[:12]) {
			return errors.New(ready.Message)
		}
		return nil
	})
	if err == nil && ready.Status != "True" {
		return Failure(ready.Message)
	}
	return err
}

// Reconcile makes Flux compare the cluster with Git now and not at its next interval, as `flux reconcile` does.
func (f *Flux) Reconcile(ctx context.Context) error {
	return f.merge(ctx, "Kustomization", "git",
		fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, reconcileNow, time.Now().Format(time.RFC3339Nano)))
}

// Suspend stops Flux from starting anything on the release, or lets it again. What it has started goes on.
func (f *Flux) Suspend(ctx context.Context, release string, suspend bool) error {
	return f.merge(ctx, "HelmRelease", release, fmt.Sprintf(`{"spec":{"suspend":%t}}`, suspend))
}

// SuspendChart stops Flux from building the release's chart from a new commit, or lets it again.
func (f *Flux) SuspendChart(ctx context.Context, release string, suspend bool) error {
	return f.merge(ctx, "HelmChart", f.helmChart(release), fmt.Sprintf(`{"spec":{"suspend":%t}}`, suspend))
}

// helmChart is the name that helm-controller gives a release's HelmChart.
func (f *Flux) helmChart(release string) string { return f.Namespace + "-" + release }

// Redefines reports whether the release is in Git with another HelmRelease.
func (f *Flux) Redefines(release Release) bool {
	old, exists := f.files[manifestPath(release.Name)]
	return exists && release.Chart != nil && !bytes.Equal(old, f.helmRelease(release))
}
