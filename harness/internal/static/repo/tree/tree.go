// Package tree reads a repository on disk for the readers of Flux, Argo CD and helmfile. It reads nothing outside the
// repository, and runs nothing.
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// MaxFiles is the limit on the files and folders of a repository.
const MaxFiles = 500_000

// Location says where a repository is.
type Location struct {
	Root    string   // its top, as an absolute path with no symbolic link
	Scope   string   // the folder in which to look for releases, relative to Root
	Remotes []string // the URLs under which Git knows it
	Ignored []string // the folders that Git ignores
}

// Tree is a repository. Every path that it takes or gives is relative to its top.
type Tree struct {
	Location
	// Charts lists the folders that hold a chart, but not those inside another chart.
	Charts []string

	files     fs.FS
	loose     []string            // YAML files that are in no chart and in no hidden folder
	includers map[string][]string // as readIncluders gives them
}

// neverEntered are folders of other people's files.
var neverEntered = []string{".git", ".terraform", ".venv", "node_modules"}

var yamlName = regexp.MustCompile(`\.(ya?ml|gotmpl)$`)

// Open lists the repository's files.
func Open(at Location) (*Tree, error) {
	root, err := os.OpenRoot(at.Root)
	if err != nil {
		return nil, err
	}
	t, count := &Tree{Location: at, files: root.FS()}, 0
	err = fs.WalkDir(t.files, ".", func(name string, entry fs.DirEntry, err error) error {
		count++
		switch {
		case count > MaxFiles:
			return fmt.Errorf("%s holds more than %d files", at.Root, MaxFiles)
		case err != nil && t.InScope(name):
			return err
		case err != nil || slices.Contains(neverEntered, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir() && slices.Contains(t.Ignored, name) && !Within(name, t.Scope):
			return fs.SkipDir
		case entry.IsDir() && t.IsChart(name) && (name == t.Scope || !Within(name, t.Scope)):
			t.Charts = append(t.Charts, name)
			return fs.SkipDir
		case entry.Type().IsRegular() && yamlName.MatchString(name) && !t.isHidden(name):
			t.loose = append(t.loose, name)
		}
		return nil
	})
	return t, err
}

func (t *Tree) isHidden(name string) bool {
	return strings.Contains("/"+strings.TrimPrefix(name, t.Scope+"/"), "/.")
}

// Within reports whether a path is the folder or lies in it.
func Within(folder, name string) bool {
	return folder == "." || strings.HasPrefix(name+"/", folder+"/")
}

// InScope reports whether a path lies in the folder that the user has named.
func (t *Tree) InScope(name string) bool { return Within(t.Scope, name) }

// Clean makes a path from a manifest, which may begin with / or ./, one of the tree.
func Clean(name string) string { return path.Join(".", name) }

// Has reports whether the repository has that file or folder.
func (t *Tree) Has(name string) bool {
	_, err := fs.Stat(t.files, name)
	return err == nil
}

// IsChart reports whether a folder holds a chart.
func (t *Tree) IsChart(folder string) bool { return t.Has(path.Join(folder, "Chart.yaml")) }

// FS gives the repository's files.
func (t *Tree) FS() fs.FS { return t.files }

// Text reads a file. Its errors name the file.
func (t *Tree) Text(name string) ([]byte, error) {
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s is outside the repository", name)
	}
	if info, err := fs.Stat(t.files, name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	f, err := t.files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	defer f.Close()
	data, err := plain.Read(f, kube.MaxManifestBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// Find lists the YAML files outside charts that wanted takes, those nearest to the top first.
func (t *Tree) Find(wanted func(name string, text []byte) bool) []string {
	found := slices.DeleteFunc(slices.Clone(t.loose), func(name string) bool {
		text, _ := t.Text(name) // a file that cannot be read declares nothing
		return !wanted(name, text)
	})
	slices.SortStableFunc(found, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return found
}

// Declaring is Find for the files that seem to hold an object of one of the kinds, in an API group with that ending.
func (t *Tree) Declaring(group string, kinds ...string) []string {
	return t.Find(func(_ string, text []byte) bool { return Declares(text, group, kinds...) })
}

var kindLine = regexp.MustCompile(`(?m)(?:^|\r)(?:\{.*?[ ,]|- |  )?"?kind"?: *["']?(\w+)`)

// Declares reports whether a text seems to hold such an object.
func Declares(text []byte, group string, kinds ...string) bool {
	if !bytes.Contains(text, []byte(group+"/v")) {
		return false
	}
	return slices.ContainsFunc(kindLine.FindAllSubmatch(text, -1), func(match [][]byte) bool {
		return slices.Contains(kinds, string(match[1]))
	})
}

// Is reports whether a source with that URL, from which a folder is wanted, is this repository. A fork or a mirror has
// another address and the same name. Where there are no two addresses of Git to compare, it counts that the folder is here.
func (t *Tree) Is(url, folder string) bool {
	name := func(url string) string { return strings.ToLower(strings.TrimSuffix(path.Base(url), ".git")) }
	isOfGit := func(url string) bool { return strings.Contains(url, ":") && !strings.HasPrefix(url, "oci:") }
	if slices.ContainsFunc(t.Remotes, func(remote string) bool { return name(remote) == name(url) }) {
		return true
	}
	differs := isOfGit(url) && slices.ContainsFunc(t.Remotes, isOfGit)
	return !differs && folder != "." && t.Has(folder)
}
