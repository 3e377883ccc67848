// Package flux reads the releases that Flux would deploy from a repository.
package flux

import (
	"path"
	"regexp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

const (
	groups         = "toolkit.fluxcd.io"
	helmGroup      = "helm." + groups
	kustomizeGroup = "kustomize." + groups
	sourceGroup    = "source." + groups
	operatorGroup  = "fluxcd.controlplane.io"

	kustomizationKind = "Kustomization"
	// system is the namespace of Flux, and the name of the Kustomization and the source that `flux bootstrap` makes.
	system = "flux-system"
)

// Read returns a group for each cluster that is bootstrapped from the repository, and groups for whatever none of them
// deploys.
func Read(t *tree.Tree) []graph.Group {
	explorer, sources := &tree.Explorer{Tree: t}, sourcesOf(t)
	kustomizations := t.Declaring(kustomizeGroup, kustomizationKind)
	for _, folder := range bootstrapped(t, kustomizations) {
		w := t.Walk(folder)
		w.Apart = true
		c := newCluster(w, sources)
		c.follow([]tree.Object{c.bootstrap()})
		explorer.Keep(w)
	}
	files := slices.Concat(kustomizations, t.Declaring(helmGroup, helmv2.HelmReleaseKind),
		t.Declaring(operatorGroup, "ResourceSet"))
	explorer.Cover(files, func(w *tree.Walk) { newCluster(w, sources).follow(w.Start()) })

	found := explorer.Groups()
	findDangling(found, t.Scope == ".")
	return found
}

var clusterFolder = regexp.MustCompile(`^(?:.*/)?clusters/[^/]+/`)

// bootstrapped lists the folders that clusters follow. Flux's own objects name them, but are often not committed, and
// then they are those that Flux's guides use: one for each cluster, in a folder called clusters.
func bootstrapped(t *tree.Tree, kustomizations []string) []string {
	folders := sets.New[string]()
	for _, name := range slices.Concat(kustomizations, t.Declaring(operatorGroup, "FluxInstance")) {
		objects, _ := t.Objects(name) // a walk says what is wrong with it
		for _, o := range objects {
			spec := kube.Map(o.Fields(), "spec")
			if o.Is(kustomizeGroup, kustomizationKind) && o.GetName() == system && spec["sourceRef"] != nil {
				folders.Insert(tree.Clean(kube.Text(spec, "path")))
			} else if folder := kube.Text(spec, "sync", "path"); o.Is(operatorGroup, "FluxInstance") && folder != "" {
				folders.Insert(tree.Clean(folder))
			}
		}
	}
	named := sets.List(folders)
	for _, name := range kustomizations {
		folder := path.Clean(clusterFolder.FindString(name))
		overlaps := func(other string) bool { return tree.Within(folder, other) || tree.Within(other, folder) }
		if folder != "." && !slices.ContainsFunc(named, overlaps) {
			folders.Insert(folder)
		}
	}
	return slices.DeleteFunc(sets.List(folders), func(folder string) bool { return !t.Has(folder) || !t.InScope(folder) })
}

// findDangling notes the dependencies that are not there. That is certain only where all of a cluster could be read.
func findDangling(found []graph.Group, wholeRepository bool) {
	anywhere := sets.New[string]()
	for _, group := range found {
		for _, r := range group.Releases {
			anywhere.Insert(r.ID.String())
		}
	}
	for _, group := range found {
		declared, complete := sets.New[plan.ID](), group.Apart && len(group.Unresolved) == 0
		for _, r := range group.Releases {
			declared.Insert(r.ID)
			complete = complete && (!r.Bundle || r.Why == "" && len(r.Caveats) == 0)
		}
		for _, r := range group.Releases {
			for _, id := range r.After {
				// What no cluster is known to deploy may lean on anything in the repository.
				elsewhere := !group.Apart && (anywhere.Has(id.String()) || !wholeRepository)
				if !declared.Has(id) && !elsewhere {
					r.Dangling = append(r.Dangling, graph.Dangling{ID: id, Certain: complete})
				}
			}
		}
	}
}
