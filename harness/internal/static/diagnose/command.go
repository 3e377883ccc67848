package diagnose

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// helm words a command for this release, in its cluster.
func (p *patient) helm(verb string, more ...string) string {
	words := slices.Concat([]string{"helm", verb, p.name}, more, []string{"--namespace", p.latest.Stored.Namespace})
	command := p.options.aimed(words, "--kube-context")
	if p.latest.Stored.Kind == "ConfigMap" {
		return "HELM_DRIVER=configmap " + command
	}
	return command
}

// kubectl words a command for one object.
func (p *patient) kubectl(verb string, id snapshot.ID, more ...string) string {
	kind := strings.ToLower(id.Kind)
	if !kube.BuiltInGroup(id.Group) {
		kind += "." + id.Group
	}
	words := append([]string{"kubectl", verb, kind + "/" + id.Name}, more...)
	if id.Namespace != "" {
		words = append(words, "--namespace", id.Namespace)
	}
	return p.options.aimed(words, "--context")
}

func (p *patient) patch(id snapshot.ID, patch string) string {
	return p.kubectl("patch", id, "--type", "merge", "--patch", patch)
}

// aimed leads a command to the cluster that was diagnosed. Helm and kubectl have different flags for the context, and
// take a list of files only from the variable.
func (o Options) aimed(words []string, contextFlag string) string {
	variable := ""
	if len(filepath.SplitList(o.Kubeconfig)) > 1 {
		variable = "KUBECONFIG=" + plain.Shell(o.Kubeconfig) + " "
	} else if o.Kubeconfig != "" {
		words = append(words, "--kubeconfig", o.Kubeconfig)
	}
	if o.Context != "" {
		words = append(words, contextFlag, o.Context)
	}
	return variable + plain.Shell(words...)
}

// inTurn joins commands, so that each runs only if the one before has succeeded. Empty ones are left out.
func inTurn(commands ...string) string {
	return strings.Join(slices.DeleteFunc(commands, func(command string) bool { return command == "" }), " &&\n")
}

func (p *patient) rollback(to *snapshot.Record, flags ...string) string {
	words := append([]string{strconv.Itoa(to.Revision)}, flags...)
	if _, wouldWaitInVain := p.endlessWait(); !wouldWaitInVain {
		words = append(words, "--wait")
	}
	return p.helm("rollback", words...)
}

// takesHelm reports whether the helm command may act on the release. A controller would undo that, and Flux marks its
// objects even where its HelmRelease cannot be seen.
func (p *patient) takesHelm() bool {
	if p.via() != scenario.ViaHelm || p.latest == nil {
		return false
	}
	return fluxOwnerOf(p.latest) == "" && p.latest.Stored.Namespace == p.latest.Namespace
}

// retry has the deployer finish the latest revision, once nothing is in its way. It is "" where that goes on by itself,
// and where it cannot be done.
func (p *patient) retry() string {
	switch {
	case p.via() == scenario.ViaFlux && p.failure() != "" && !p.isSuspended():
		// These do what `flux reconcile helmrelease --reset` does.
		now := p.Time.Format(time.RFC3339)
		return p.kubectl("annotate", snapshot.IDOf(p.declaration), "--overwrite",
			"reconcile.fluxcd.io/requestedAt="+now, "reconcile.fluxcd.io/resetAt="+now)
	case p.takesHelm() && p.latest.Status == snapshot.Failed && p.canCarryOn():
		return p.rollback(p.latest) // to the same manifests, which Helm then records as deployed
	}
	return ""
}

// syncOnly has Argo CD send one object, which runs no hook, and then sync the whole Application again.
func (p *patient) syncOnly(first snapshot.ID) string {
	application := snapshot.IDOf(p.declaration)
	awaitEnd := p.kubectl("wait", application, "--for", "jsonpath={.status.operationState.finishedAt}", "--timeout", "5m")
	var end string
	if p.syncPhase() == "Running" {
		end = inTurn(p.patch(application, `{"status":{"operationState":{"phase":"Terminating"}}}`), awaitEnd)
	}
	start := func(resources []map[string]string) string {
		var patch syncPatch
		patch.Operation.Sync.Resources = resources
		patch.Operation.Sync.SyncOptions, _, _ = unstructured.NestedStringSlice(
			p.declaration.Object, "spec", "syncPolicy", "syncOptions")
		text, _ := json.Marshal(patch) // it holds only text
		return p.patch(application, string(text))
	}
	one := []map[string]string{{"group": first.Group, "kind": first.Kind, "name": first.Name}}
	return inTurn(end, start(one), awaitEnd, start(nil))
}

// syncPatch starts a sync as `argocd app sync` does: with the Application's own options, and the last result cleared.
type syncPatch struct {
	Operation struct {
		Sync struct {
			Resources   []map[string]string `json:"resources,omitempty"`
			SyncOptions []string            `json:"syncOptions,omitempty"`
		} `json:"sync"`
	} `json:"operation"`
	Status struct {
		OperationState *struct{} `json:"operationState"`
	} `json:"status"`
}
