package plan

import (
	"encoding/json"
	"fmt"
	"strings"

	util3 "helm.sh/helm/v3/pkg/releaseutil"
	util4 "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
)

type sortedHook struct {
	Hook
	name     string
	document int
}

// heads gives Helm's sorter only what it reads of each document, which saves parsing large CRDs again. The
// file names keep the documents' order and lead back to them.
func (r *Release) heads() (files map[string]string, index map[string]int, err error) {
	files, index = map[string]string{}, map[string]int{}
	for i, doc := range r.documents {
		if len(doc.objects) == 0 {
			continue
		}
		head, err := json.Marshal(map[string]any{"kind": doc.fields["kind"], "metadata": map[string]any{
			"name": kube.Field(doc.fields, "metadata", "name"), "annotations": kube.Field(doc.fields, "metadata", "annotations"),
		}})
		if err != nil {
			return nil, nil, err
		}
		name := fmt.Sprintf("%08d %s", i, strings.ReplaceAll(doc.Template, "/_", "/"))
		files[name], index[name] = string(head), i
	}
	return files, index, nil
}

// sort asks Helm's own packages for the order of an install or an uninstall.
func (r *Release) sort(uninstall bool) (hooks []sortedHook, ordinary []*Object, err error) {
	files, index, err := r.heads()
	if err != nil {
		return nil, nil, err
	}
	if r.Major == 4 {
		order := map[bool]util4.KindSortOrder{false: util4.InstallOrder, true: util4.UninstallOrder}[uninstall]
		found, manifests, err := util4.SortManifests(files, nil, order)
		for _, h := range found {
			hooks = append(hooks, sortedHook{Hook{Events: plain.Words(h.Events), Weight: h.Weight, DeletePolicies: plain.Words(h.DeletePolicies)}, h.Name, index[h.Path]})
		}
		for _, m := range manifests {
			ordinary = append(ordinary, r.documents[index[m.Name]].objects...)
		}
		return hooks, ordinary, err
	}
	order := map[bool]util3.KindSortOrder{false: util3.InstallOrder, true: util3.UninstallOrder}[uninstall]
	found, manifests, err := util3.SortManifests(files, nil, order)
	for _, h := range found {
		hooks = append(hooks, sortedHook{Hook{Events: plain.Words(h.Events), Weight: h.Weight, DeletePolicies: plain.Words(h.DeletePolicies)}, h.Name, index[h.Path]})
	}
	for _, m := range manifests {
		ordinary = append(ordinary, r.documents[index[m.Name]].objects...)
	}
	return hooks, ordinary, err
}
