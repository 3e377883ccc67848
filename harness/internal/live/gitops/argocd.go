package gitops

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// ArgoCDNamespace is where Argo CD runs. It knows each case's proxy by a Secret there, of the name of the case's
// namespace.
const ArgoCDNamespace = "shoal-argocd"

const (
	application = "Application"
	inCluster   = "https://kubernetes.default.svc"
	refresh     = "argocd.argoproj.io/refresh"
)

// ArgoCD deploys each release of a repository as an Application in the namespace, which is synced on request only.
type ArgoCD struct {
	*Repository
	// Confined has Argo CD watch no other namespace through a route. Each case is a cluster to it, and so would otherwise
	// be told all that every other case does.
	Confined bool

	server string // "" for the cluster's own API server
}

// Route has Argo CD send its requests to the endpoint, which it takes for a cluster of its own.
func (a *ArgoCD) Route(ctx context.Context, endpoint proxy.Endpoint) error {
	a.server = endpoint.URL
	config := fmt.Sprintf(`{"bearerToken": %q, "tlsClientConfig": {"serverName": %q, "caData": %q}}`,
		endpoint.Token, proxy.ServerName, base64.StdEncoding.EncodeToString(endpoint.CA))
	watched := "" // all namespaces
	if a.Confined {
		watched = a.Namespace
	}
	return a.apply(ctx, `
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, namespace: %[2]s, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: %[1]s, server: %[3]q, config: %[4]q, namespaces: %[5]q, clusterResources: "true"}
`, a.Namespace, ArgoCDNamespace, a.server, config, watched)
}

// Unroute has it go to the API server itself for that release.
func (a *ArgoCD) Unroute(ctx context.Context, release string) error {
	return a.merge(ctx, application, release, fmt.Sprintf(`{"spec":{"destination":{"server":%q}}}`, inCluster))
}

// Push commits the release's chart and values, and returns the commit's name.
func (a *ArgoCD) Push(ctx context.Context, message string, release Release) (string, error) {
	if err := a.putChart(release); err != nil {
		return "", err
	}
	return a.Commit(ctx, message)
}

// Define points the release's Application at the commit.
func (a *ArgoCD) Define(ctx context.Context, commit string, release Release) error {
	server := cmp.Or(a.server, inCluster)
	return a.apply(ctx, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %[1]q, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: default
  source: {repoURL: %[2]q, targetRevision: %[3]q, path: %[4]q, helm: {releaseName: %[1]q, valueFiles: [%[5]q]}}
  destination: {server: %[6]q, namespace: %[7]s}
`, release.Name, a.URL(), commit, release.chartPath(), "/"+release.valuesPath(), server, a.Namespace)
}

// AwaitCompared waits until Argo CD has read the cluster and looked at the release, which for a new cluster takes long
// on a busy host. It fails to read it if another case deletes a CRD meanwhile, and then tries again when asked.
func (a *ArgoCD) AwaitCompared(ctx context.Context, release string) error {
	_, err := a.await(ctx, syncLimit, application, release, func(o *kube.Object) error {
		if kube.Text(o.Object, "status", "sync", "status") == "" || o.GetAnnotations()[refresh] != "" {
			return fmt.Errorf("%s has not been compared", kube.Name(o))
		}
		for _, c := range kube.Conditions(o) {
			if strings.Contains(c.Message, "failed to sync cluster") {
				return cmp.Or(a.Refresh(ctx, release), errors.New(c.Message))
			}
		}
		return nil
	})
	return err
}

// Sync is `argocd app sync --prune`. It returns when the sync is over. If ctx ends first, the sync goes on.
func (a *ArgoCD) Sync(ctx context.Context, commit, release string) error {
	patch := fmt.Sprintf(`{"operation":{"initiatedBy":{"username":"shoal"},"sync":{"revision":%q,"prune":true}}}`, commit)
	if err := a.merge(ctx, application, release, patch); err != nil {
		return err
	}
	touched := time.Now()
	o, err := a.await(ctx, longest, application, release, func(o *kube.Object) error {
		if isUnnoticed(o) && time.Since(touched) > touchEvery {
			touched = time.Now()
			return cmp.Or(a.touch(ctx, release), idle(o))
		}
		return idle(o)
	})
	if err != nil {
		return err
	}
	operation := kube.Map(o.Object, "status", "operationState")
	if kube.Text(operation, "phase") != "Succeeded" {
		return failureOf(reasons(operation))
	}
	return nil
}

// isUnnoticed reports whether an Application has an operation that the controller has not begun.
func isUnnoticed(o *kube.Object) bool {
	phase := kube.Text(o.Object, "status", "operationState", "phase")
	return o.Object["operation"] != nil && phase != "Running" && phase != "Terminating"
}

const touchEvery = 5 * time.Second

// touch has the controller read an Application again. After it has patched one, it writes the answer into its cache,
// even over a newer version. It then knows nothing of an operation that came in between, until the next change.
func (a *ArgoCD) touch(ctx context.Context, release string) error {
	patch := fmt.Sprintf(`{"metadata":{"annotations":{"shoal.local/touched":%q}}}`, time.Now().Format(time.RFC3339))
	return a.merge(ctx, application, release, patch)
}

// failureOf blames the chart for a sync that has failed, unless Argo CD could not read the cluster in the first place.
func failureOf(reasons string) error {
	if strings.Contains(reasons, "failed to get cluster info") {
		return errors.New("the host was too slow to tell, as Argo CD could not read the cluster: " + reasons)
	}
	return Failure(reasons)
}

// idle has no reason against an Application with no operation, which the controller removes when it is over.
func idle(o *kube.Object) error {
	if o.Object["operation"] != nil {
		return errors.New(cmp.Or(kube.Text(o.Object, "status", "operationState", "message"), "the sync has not begun"))
	}
	return nil
}

// reasons joins the message of an operation with those of the objects at which it failed.
func reasons(operation map[string]any) string {
	all := []string{kube.Text(operation, "message")}
	for _, object := range kube.Maps(operation, "syncResult", "resources") {
		message := kube.Text(object, "message")
		if kube.Text(object, "hookPhase") == "Failed" && !strings.Contains(all[0], message) {
			all = append(all, fmt.Sprintf("%s/%s: %s", object["kind"], object["name"], message))
		}
	}
	return strings.Join(slices.Compact(all), "; ")
}

// Terminate is `argocd app terminate-op`. It returns what the sync was waiting for, or "" if none was going on.
func (a *ArgoCD) Terminate(ctx context.Context, release string) (waitedFor string, err error) {
	_, err = a.await(ctx, syncLimit, application, release, func(o *kube.Object) error {
		busy := idle(o)
		if busy == nil || kube.Text(o.Object, "status", "operationState", "phase") != "Running" {
			return busy
		}
		waitedFor = cmp.Or(waitedFor, busy.Error())
		return cmp.Or(a.merge(ctx, application, release, `{"status":{"operationState":{"phase":"Terminating"}}}`), busy)
	})
	return waitedFor, err
}

// AwaitHealthy is `argocd app wait --health`. It returns when the release is, or ctx has ended.
func (a *ArgoCD) AwaitHealthy(ctx context.Context, release string) error {
	// The health that the Application shows may be from before the sync. The controller takes the annotation off when it
	// has looked again.
	if err := a.Refresh(ctx, release); err != nil {
		return err
	}
	_, err := a.await(ctx, longest, application, release, func(o *kube.Object) error {
		health := kube.Text(o.Object, "status", "health", "status")
		if health != "Healthy" || o.GetAnnotations()[refresh] != "" {
			return fmt.Errorf("%s is %s", kube.Name(o), health)
		}
		return nil
	})
	return err
}

// Refresh makes Argo CD compare the cluster with Git now.
func (a *ArgoCD) Refresh(ctx context.Context, release string) error {
	return a.merge(ctx, application, release, fmt.Sprintf(`{"metadata":{"annotations":{%q:"normal"}}}`, refresh))
}

// Delete is `argocd app delete --wait`. It returns when the Application and its objects are gone, or ctx has ended.
func (a *ArgoCD) Delete(ctx context.Context, release string) error {
	ref, err := a.Client.RefTo(application, a.Namespace, release)
	if err == nil {
		err = a.Client.Delete(ctx, ref)
	}
	if err != nil {
		return err
	}
	return a.AwaitGone(ctx, application, release)
}
