package argocd

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// maxGenerated is the limit on the Applications of one generator.
const maxGenerated = 10_000

type generator struct {
	List *struct {
		Elements     []tree.Fields
		ElementsYaml string
	}
	Git      *gitGenerator
	Matrix   *struct{ Generators []tree.Fields }
	Selector *metav1.LabelSelector
}

type gitGenerator struct {
	RepoURL, PathParamPrefix string
	Directories, Files       []pathRule
	Values                   tree.Fields
}

type pathRule struct {
	Path    string
	Exclude bool
}

func kindOf(generator tree.Fields) string {
	for _, key := range slices.Sorted(maps.Keys(generator)) {
		if key != "selector" {
			return key
		}
	}
	return "empty"
}

// generate returns the parameters of each Application.
func (s set) generate(fields tree.Fields) (all []tree.Fields, err error) {
	g, err := tree.Convert[generator](fields)
	switch {
	case err != nil:
		return nil, fmt.Errorf("its %s generator cannot be read: %w", kindOf(fields), err)
	case g.List != nil:
		err = yaml.Unmarshal([]byte(g.List.ElementsYaml), &all)
		all = slices.Concat(g.List.Elements, all)
	case g.Git != nil:
		all, err = s.fromGit(g.Git)
	case g.Matrix != nil:
		all, err = s.fromMatrix(g.Matrix.Generators)
	default:
		return nil, fmt.Errorf("what a %s generator gives cannot be told from the repository", kindOf(fields))
	}

	selector := labels.Everything()
	if err == nil && g.Selector != nil {
		selector, err = metav1.LabelSelectorAsSelector(g.Selector)
	}
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(params tree.Fields) bool {
		asLabels := labels.Set{}
		for key, value := range flat("", params) {
			asLabels[key] = fmt.Sprint(value)
		}
		return !selector.Matches(asLabels)
	})
	for i := range all {
		all[i] = s.shaped(all[i])
	}
	return all, nil
}

// shaped gives parameters as templates see them. Only Go templates can step into a mapping.
func (s set) shaped(params tree.Fields) tree.Fields {
	if s.GoTemplate {
		return params
	}
	return flat("", params)
}

func flat(prefix string, fields tree.Fields) tree.Fields {
	all := tree.Fields{}
	for key, value := range fields {
		if inner, nested := value.(tree.Fields); nested {
			maps.Copy(all, flat(prefix+key+".", inner))
		} else {
			all[prefix+key] = value
		}
	}
	return all
}

// fromMatrix renders the second generator with each result of the first, whose parameters win.
func (s set) fromMatrix(generators []tree.Fields) ([]tree.Fields, error) {
	if len(generators) != 2 {
		return nil, errors.New("a matrix takes two generators")
	}
	firsts, err := s.generate(generators[0])
	if err != nil {
		return nil, err
	}
	var all []tree.Fields
	for _, first := range firsts {
		// The values of a Git generator are rendered later, with its own parameters.
		second, err := s.fill(withoutValues(generators[1]), first)
		if err != nil {
			return nil, err
		}
		if git := kube.Map(second, "git"); git != nil {
			git["values"] = kube.Map(generators[1], "git", "values")
		}
		seconds, err := s.generate(second)
		if err != nil {
			return nil, err
		}
		for _, params := range seconds {
			all = append(all, loader4.MergeMaps(params, first))
		}
		if len(all) > maxGenerated {
			return nil, fmt.Errorf("its matrix passes the limit of %d Applications", maxGenerated)
		}
	}
	return all, nil
}

func withoutValues(generator tree.Fields) tree.Fields {
	if kube.Map(generator, "git") == nil {
		return generator
	}
	return loader4.MergeMaps(generator, tree.Fields{"git": tree.Fields{"values": nil}})
}

func (s set) fromGit(g *gitGenerator) ([]tree.Fields, error) {
	rules := slices.Concat(g.Directories, g.Files)
	isHere := func(rule pathRule) bool {
		fixed, _, _ := strings.Cut(rule.Path, "*")
		return s.Is(g.RepoURL, path.Dir(fixed+"x"))
	}
	if !slices.ContainsFunc(rules, isHere) {
		return nil, fmt.Errorf("its Git generator reads %s, which is not this repository", plain.URL(g.RepoURL))
	}
	var all []tree.Fields
	err := fs.WalkDir(s.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() && takes(g.Directories, name, matchesFolder):
			all = append(all, s.pathParams(g, name, ""))
		case !entry.IsDir() && takes(g.Files, name, matchesFile):
			contents, err := s.contents(name)
			for _, content := range contents {
				all = append(all, loader4.MergeMaps(s.shaped(content), s.pathParams(g, path.Dir(name), entry.Name())))
			}
			return err
		}
		return nil
	})
	for i := 0; i < len(all) && err == nil && g.Values != nil; i++ {
		all[i]["values"], err = s.fill(g.Values, all[i])
	}
	return all, err
}

// takes reports whether a rule includes the path and none excludes it.
func takes(rules []pathRule, name string, matches func(pattern, name string) bool) bool {
	has := func(exclude bool) bool {
		return slices.ContainsFunc(rules, func(r pathRule) bool { return r.Exclude == exclude && matches(r.Path, name) })
	}
	return has(false) && !has(true)
}

func matchesFolder(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // a bad pattern matches nothing
	return matches
}

// matchesFile is a pathspec of Git, in which * also stands for a slash.
func matchesFile(pattern, name string) bool {
	compiled, err := glob.Compile(tree.Clean(pattern))
	return err == nil && compiled.Match(name)
}

// contents reads a file that holds the parameters of one Application, or a list of them.
func (s set) contents(name string) ([]tree.Fields, error) {
	text, err := s.Text(name)
	if err != nil {
		return nil, err
	}
	var one tree.Fields
	if yaml.Unmarshal(text, &one) == nil {
		return []tree.Fields{one}, nil
	}
	var several []tree.Fields
	if err := yaml.Unmarshal(text, &several); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return several, nil
}

// pathParams describes a folder, and the file in it if there is one.
func (s set) pathParams(g *gitGenerator, folder, file string) tree.Fields {
	about := tree.Fields{"basename": path.Base(folder), "basenameNormalized": normalised(path.Base(folder))}
	if file != "" {
		about["filename"], about["filenameNormalized"] = file, normalised(file)
	}
	params, segments := tree.Fields{"path": about}, strings.Split(folder, "/")
	if s.GoTemplate {
		about["path"], about["segments"] = folder, segments
	} else {
		params = flat("", params)
		params["path"] = folder
		for i, segment := range segments {
			params[fmt.Sprintf("path[%d]", i)] = segment
		}
	}
	if g.PathParamPrefix != "" {
		return s.shaped(tree.Fields{g.PathParamPrefix: params})
	}
	return params
}
