package tree

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	securefs "github.com/fluxcd/pkg/kustomize/filesys"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Kustomization returns the file that makes a folder one, or "".
func (t *Tree) Kustomization(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if t.Has(path.Join(folder, name)) {
			return path.Join(folder, name)
		}
	}
	return ""
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// outermost lists the folders in scope whose kustomizations include a file or folder, and which no other includes.
func (t *Tree) outermost(name string, seen sets.Set[string]) []string {
	if t.includers == nil {
		t.includers = t.readIncluders()
	}
	var folders []string
	for _, folder := range t.includers[name] {
		if seen.Has(folder) {
			continue
		}
		if seen.Insert(folder); len(t.includers[folder]) == 0 {
			folders = append(folders, folder)
		}
		folders = append(folders, t.outermost(folder, seen)...)
	}
	return folders
}

// readIncluders gives, for each file and folder, the folders in scope whose kustomizations name it.
func (t *Tree) readIncluders() map[string][]string {
	includers := map[string][]string{}
	for _, name := range t.loose {
		if !isKustomization(name) || !t.InScope(name) {
			continue
		}
		var k struct{ Resources, Bases, Components []string }
		text, _ := t.Text(name) // a build says what is wrong with it
		_ = yaml.Unmarshal(text, &k)
		for _, entry := range slices.Concat(k.Resources, k.Bases, k.Components) {
			included := path.Join(path.Dir(name), entry)
			includers[included] = append(includers[included], path.Dir(name))
		}
	}
	return includers
}

// Kustomize builds a folder. top, unless it is nil, stands in for the folder's own kustomization. What would take the
// network or a program is left out, and dropped says so.
func (w *Walk) Kustomize(folder string, top []byte) (objects []Object, dropped []string, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure) // kustomize panics on some patches
		}
		if err != nil {
			err = fmt.Errorf("kustomize cannot build %s: %s", folder, w.Brief(err))
		}
	}()
	disk, err := securefs.MakeFsOnDiskSecure(w.Root)
	if err != nil {
		return nil, nil, err
	}
	view := &offline{FileSystem: disk, walk: w, top: top}
	view.topName = cmp.Or(w.Kustomization(folder), path.Join(folder, konfig.DefaultKustomizationFileName()))
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	built, err := krusty.MakeKustomizer(options).Run(view, filepath.Join(w.Root, folder))
	if err != nil {
		return nil, view.dropped, err
	}
	for _, r := range built.Resources() {
		o, err := w.placed(r, folder)
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, o)
	}
	return objects, view.dropped, nil
}

// Brief gives the end of an error of kustomize, which is where its cause is, with no path of this machine.
func (t *Tree) Brief(err error) string {
	text := strings.ReplaceAll(plain.Line(err.Error()), t.Root+"/", "")
	if i := strings.LastIndex(text, "accumulating resources from"); i >= 0 {
		text = text[i:]
	}
	return plain.Cut(text, 400)
}

// placed finds where a built object is written: in its file, at the object of its kind with the nearest name.
func (w *Walk) placed(r *resource.Resource, folder string) (Object, error) {
	origin, err := r.GetOrigin()
	if err := errors.Join(err, r.SetOrigin(nil)); err != nil {
		return Object{}, err
	}
	data, err := r.MarshalJSON()
	if err != nil {
		return Object{}, err
	}
	o := Object{&kube.Object{}, graph.Place{File: w.Kustomization(folder)}}
	if err := utiljson.Unmarshal(data, &o.Object.Object); err != nil || origin == nil {
		return o, err
	}
	o.File = path.Join(folder, cmp.Or(origin.Path, origin.ConfiguredIn))
	if !graph.Declares(o.GetKind()) {
		return o, nil
	}
	written, _ := w.Objects(o.File) // kustomize has read it
	for _, candidate := range written {
		if candidate.GetKind() == o.GetKind() && (o.Line == 0 || candidate.GetName() == o.GetName()) {
			o.Line = candidate.Line
		}
	}
	return o, nil
}

// offline is the repository as kustomize is shown it.
type offline struct {
	filesys.FileSystem
	walk    *Walk
	topName string
	top     []byte
	dropped []string
}

func (v *offline) ReadFile(absolute string) (text []byte, err error) {
	name, err := filepath.Rel(v.walk.Root, absolute)
	if err != nil {
		return nil, err
	}
	if text = v.top; name != v.topName || text == nil {
		if text, err = v.walk.Text(name); err != nil {
			return nil, err
		}
	}
	if v.walk.Reach(name); !isKustomization(name) {
		return text, nil
	}
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return text, nil // kustomize says what is wrong
	}
	v.localise(name, &k)
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(k)
}

func (v *offline) localise(name string, k *types.Kustomization) {
	k.FixKustomization()
	isRemote := func(entry string) bool {
		remote := !fluxkustomize.IsLocalRelativePath(entry)
		if remote {
			v.dropped = append(v.dropped, fmt.Sprintf("%s includes %s, which is not fetched", name, plain.URL(entry)))
		}
		return remote
	}
	k.Resources, k.Components = slices.DeleteFunc(k.Resources, isRemote), slices.DeleteFunc(k.Components, isRemote)
	for _, chart := range k.HelmCharts {
		v.dropped = append(v.dropped,
			fmt.Sprintf("%s has kustomize run helm for the chart %s, which is not done", name, chart.Name))
	}
	k.HelmCharts, k.HelmGlobals = nil, nil
}
