package flux

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// reference names a source.
type reference struct{ Kind, Name, Namespace string }

func (r reference) String() string { return r.Kind + "/" + r.Name }

// sourceSpec has the fields of every kind of source.
type sourceSpec struct {
	URL      string
	Insecure bool
	Ref      struct{ Branch, Tag, SemVer, Name, Commit, Digest string }
}

// version is the part of the ref that source-controller goes by.
func (s sourceSpec) version() string {
	return cmp.Or(s.Ref.Digest, s.Ref.Commit, s.Ref.Name, s.Ref.SemVer, s.Ref.Tag, s.Ref.Branch)
}

func sourcesOf(t *tree.Tree) []tree.Object {
	var sources []tree.Object
	for _, name := range t.Declaring(sourceGroup, "GitRepository", "HelmRepository", "OCIRepository", "HelmChart") {
		objects, _ := t.Objects(name) // a release that needs it says that it is not there
		sources = append(sources, objects...)
	}
	return sources
}

// source looks in the cluster, and then in the rest of the repository, as sources are often applied by other means.
func (c *cluster) source(d declared, ref reference) (tree.Object, error) {
	if o, found := c.find(d, plan.ID{Group: sourceGroup, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}); found {
		return o, nil
	}
	i := slices.IndexFunc(c.anywhere, func(o tree.Object) bool {
		return o.Is(sourceGroup, ref.Kind) && o.GetName() == ref.Name
	})
	if i < 0 {
		return tree.Object{}, fmt.Errorf("its source %s is not in the repository", ref)
	}
	return c.anywhere[i], nil
}

func (c *cluster) sourceSpec(d declared, ref reference) (sourceSpec, error) {
	o, err := c.source(d, ref)
	if err != nil {
		return sourceSpec{}, err
	}
	return tree.Decode[sourceSpec](o)
}

// folderOf finds a path of a source on disk.
func (c *cluster) folderOf(d declared, ref reference, inSource string) (string, error) {
	folder := tree.Clean(inSource)
	if ref.Kind == "ExternalArtifact" {
		folder = c.copiedFrom(ref.Name, folder)
	}
	spec, err := c.sourceSpec(d, ref)
	switch isHere := ref.Name == system && ref.Kind == "GitRepository" || c.Is(spec.URL, folder); {
	case isHere && c.Has(folder):
		return folder, nil
	case isHere:
		return "", fmt.Errorf("the repository has no folder %s on this branch", folder)
	case err != nil:
		return "", err
	}
	return "", fmt.Errorf("its manifests are in %s, which is not this repository", plain.URL(cmp.Or(spec.URL, ref.String())))
}

// copiedFrom follows a folder of an ExternalArtifact back through the ArtifactGenerator that copies it there.
func (c *cluster) copiedFrom(artifact, folder string) string {
	type generatorSpec struct {
		Artifacts []struct {
			Name string
			Copy []struct{ From, To string }
		}
	}
	inside := func(pattern string) string { // such as @alias/apps/**
		_, rest, _ := strings.Cut(pattern, "/")
		return tree.Clean(strings.TrimRight(rest, "*"))
	}
	for _, o := range c.objects {
		if o.GetKind() != "ArtifactGenerator" {
			continue
		}
		spec, _ := tree.Decode[generatorSpec](o) // one that cannot be read copies nothing
		for _, a := range spec.Artifacts {
			for _, copied := range a.Copy {
				if to := inside(copied.To); a.Name == artifact && tree.Within(to, folder) {
					return path.Join(inside(copied.From), strings.TrimPrefix(folder, strings.TrimPrefix(to, ".")))
				}
			}
		}
	}
	return folder
}

// chartByReference takes what spec.chartRef names.
func (c *cluster) chartByReference(d declared, ref reference) (err error) {
	switch r := d.release; ref.Kind {
	case "OCIRepository":
		spec, err := c.sourceSpec(d, ref)
		r.Chart = graph.OCI(spec.URL, cmp.Or(spec.version(), "latest"))
		r.Chart.PlainHTTP = spec.Insecure
		return err
	case "HelmChart":
		o, err := c.source(d, ref)
		if err != nil {
			return err
		}
		spec, err := tree.Decode[helmv2.HelmChartTemplateSpec](o)
		spec.SourceRef.Namespace = o.GetNamespace()
		return cmp.Or(err, c.chartByTemplate(d, spec))
	default:
		r.Chart.Path, err = c.folderOf(d, ref, ".")
		return err
	}
}

// chartByTemplate takes what spec.chart says.
func (c *cluster) chartByTemplate(d declared, chart helmv2.HelmChartTemplateSpec) error {
	r, ref := d.release, reference{chart.SourceRef.Kind, chart.SourceRef.Name, chart.SourceRef.Namespace}
	source, err := c.sourceSpec(d, ref)
	if ref.Kind == "HelmRepository" {
		r.Chart = graph.Chart{Repository: source.URL, Name: chart.Chart, Version: chart.Version, PlainHTTP: source.Insecure}
	} else if folder, notHere := c.folderOf(d, ref, chart.Chart); notHere == nil {
		r.Chart, err = graph.Chart{Path: folder}, nil
	} else if ref.Kind == "GitRepository" && err == nil && !c.Is(source.URL, ".") {
		r.Chart = graph.Chart{Git: source.URL, Path: tree.Clean(chart.Chart), Version: cmp.Or(source.version(), "master")}
	} else {
		return notHere
	}

	// The files of a packaged chart are named from its folder, and any others from the top of their source.
	for _, name := range chart.ValuesFiles {
		layer := graph.Layer{InChart: tree.Clean(name), Optional: chart.IgnoreMissingValuesFiles}
		if r.Chart.Local() && c.IsChart(r.Chart.Path) {
			if layer.Optional && !c.Has(layer.InChart) {
				continue
			}
			data, unreadable := c.Text(layer.InChart)
			layer, err = graph.Layer{Data: data, File: layer.InChart}, cmp.Or(err, unreadable)
		} else if r.Chart.Git != "" {
			layer.InChart = strings.TrimPrefix(layer.InChart, r.Chart.Path+"/")
		}
		r.Defaults = append(r.Defaults, layer)
	}
	return err
}
