package apitest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Running is the status of a pod whose one container, c, runs and is ready.
const Running = `{phase: Running, conditions: [{type: Ready, status: "True"}],
	containerStatuses: [{name: c, containerID: one, state: {running: {}}}]}`

// RunPod puts a running pod on the node, with the label app=NAME.
func (s *Server) RunPod(namespace, name string) {
	s.Put(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, namespace: %s, labels: {app: %[1]s}},
		spec: {nodeName: node, containers: [name: c]}, status: %[3]s}`, name, namespace, Running))
}

// StartWorkloads makes every pod, Deployment and DaemonSet ready from the moment that it is created.
func (s *Server) StartWorkloads() {
	s.On("Pod", func(o *kube.Object) {
		Set(o, "spec.nodeName", "node")
		Set(o, "status", Running)
	})
	s.On("Deployment", func(o *kube.Object) {
		Set(o, "status", `{replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
			conditions: [{type: Available, status: "True"}]}`)
	})
	s.On("DaemonSet", func(o *kube.Object) {
		Set(o, "metadata.generation", "1")
		Set(o, "status", `{observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1,
			updatedNumberScheduled: 1, numberAvailable: 1, numberReady: 1}`)
	})
}

// Commit is the name that the Git server of FollowGit gives to every commit.
const Commit = "0123456789abcdef"

// FollowGit plays the Git server, and the controllers of Flux that report a commit as applied and built. It returns a
// function that gives the files of the last commit.
func (s *Server) FollowGit() (files func() map[string][]byte) {
	s.Put(strings.Join([]string{
		CRD("source.toolkit.fluxcd.io/v1", "GitRepository"), CRD("source.toolkit.fluxcd.io/v1", "HelmChart"),
		CRD("kustomize.toolkit.fluxcd.io/v1", "Kustomization"), CRD("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
	}, "---\n"))
	s.RunPod("shoal-git", "git")

	var last atomic.Pointer[map[string][]byte]
	s.OnExec(func(_ string, _ []string, stdin []byte) (string, error) {
		if stdin == nil { // the history is asked for
			return fmt.Sprintf("%s", *last.Load()), nil
		}
		tree := map[string][]byte{}
		defer last.Store(&tree)
		return Commit + "\n", json.Unmarshal(stdin, &tree)
	})
	s.On("Kustomization", func(o *kube.Object) {
		Set(o, "status.lastAppliedRevision", "main@sha1:"+Commit)
		for name, manifest := range *last.Load() {
			if release, deployed := strings.CutPrefix(strings.TrimSuffix(name, ".yaml"), "deploy/"); deployed &&
				len(manifest) > 0 {
				s.Put(string(manifest))
				s.Put(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart,
					metadata: {name: %[1]s-%s, namespace: %[1]s}, status: {artifact: {revision: v%[3]s}}}`,
					o.GetNamespace(), release, Commit))
			}
		}
	})
	return func() map[string][]byte { return *last.Load() }
}

// Chart makes a chart named c, with a template for each text.
func Chart(templates ...string) chartfile.Chart {
	chart := chartfile.Chart{{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")}}
	for i, text := range templates {
		chart = append(chart, chartfile.File{Name: fmt.Sprintf("templates/%d.yaml", i), Data: []byte(text)})
	}
	return chart
}

// Manifest writes an object of a built-in kind from its Kind/name and further lines.
func Manifest(object string, lines ...string) string {
	kind, name, _ := strings.Cut(object, "/")
	for apiVersion, kinds := range builtInKinds {
		if slices.Contains(strings.Fields(kinds), kind) {
			const layout = "apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s\n"
			return fmt.Sprintf(layout, apiVersion, kind, name, strings.Join(lines, "\n"))
		}
	}
	panic("apitest serves no built-in kind " + kind)
}
